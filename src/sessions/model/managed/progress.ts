import type { Unrecorded } from "../../../config/exclusion.ts";
import { type Identity, isSameProcess } from "../../../process/identity.ts";
import { noteDepartures } from "../departures.ts";
import { PARENT_EXITED, type ProposedEnd } from "../end.ts";
import type { Holder } from "../record.ts";
import { closeRun, endUnrecorded, openNextRun } from "../run.ts";
import { beginStopping, cancelSleep, delist, explainedEnd, leaveTo, park, unaskedEnd } from "./moves.ts";
import type { Crash, Message, Pane, Typed } from "./record.ts";
import { guestsOf, type ManagedStep } from "./session.ts";

/** What the supervisor has done or seen. */
export type Progress =
  | { type: "admitted" }
  | Launching
  | { type: "up"; pane: Pane; program: Identity; at: number }
  /** Null is a clean exit. */
  | { type: "exited"; crash: Crash | null; at: number }
  | { type: "vanished"; at: number }
  /** With `ending`, it was only its container that went. */
  | { type: "rebooted"; at: number; ending?: ProposedEnd }
  | { type: "sleep_cancelled"; cause: string }
  | { type: "signalled" }
  /** The whole process group has exited. `nudge` is for input that the kill caught. */
  | { type: "gone"; at: number; goneHolders: Identity[]; nudge: Message | null }
  | { type: "typed"; messageId: string; typed: Typed }
  | { type: "arrived"; messageId: string; isPrompt: boolean; at: number }
  | { type: "eviction_considered"; leftAt: number };

interface Launching {
  type: "launching";
  at: number;
  resumes: boolean;
  unrecorded: Unrecorded | null;
  transcriptSize: number;
}

/** How long to wait before each return of a vanished pane. After the last, the session has crashed. */
export const RETURN_DELAYS_MS = [250, 1000, 5000];
/** A pane that lasted this long did not vanish "in a row" with the one before. */
const STABLE_MS = 60_000;

const VANISHING: Crash = { note: "pane vanished", cause: "signal", detail: "Its pane kept vanishing." };
const REBOOT: Crash = { note: "reboot", cause: "reboot", detail: "" };
const NO_CONTAINER: Crash = { note: "container gone", cause: "signal", detail: "" };

export function takeProgress(step: ManagedStep, progress: Progress): void {
  const { session } = step;
  const { managed, state } = session;
  const { launch, stopping } = managed;
  // Once a stop has been asked for, how the agent went makes no difference. A sleep that has not begun is no such stop.
  const isUnasked =
    state === "starting" || state === "running" || (stopping?.next === "hibernated" && !stopping.signalled);
  switch (progress.type) {
    case "admitted":
      managed.queued = false;
      break;
    case "launching":
      if (state === "starting" && !launch && !managed.queued) beginLaunch(step, progress);
      break;
    case "up":
      if (!launch || launch.pane) break;
      Object.assign(launch, { pane: progress.pane, program: progress.program, at: progress.at });
      if (!launch.agent) session.run.holders.unshift({ process: progress.program, sessionLock: null });
      if (state === "starting") session.state = "running";
      break;
    case "exited": {
      if (!launch || !isUnasked) break;
      const { crash, at } = progress;
      if (crash) beginStopping(step, { next: "crashed", ending: unaskedEnd(launch, at), crash });
      else beginStopping(step, { next: "parked", ending: explainedEnd(launch, "parked", at) });
      break;
    }
    case "vanished": {
      if (!launch || !isUnasked) break;
      managed.vanished = progress.at - launch.at > STABLE_MS ? 1 : managed.vanished + 1;
      const next = managed.vanished > RETURN_DELAYS_MS.length ? "crashed" : "starting";
      beginStopping(step, { next, ending: unaskedEnd(launch, progress.at), crash: VANISHING });
      break;
    }
    case "rebooted":
      if (
        isUnasked ||
        stopping?.next === "starting" ||
        (stopping?.next === "crashed" && stopping.crash?.cause === "signal")
      ) {
        const ending = { at: progress.at, cause: "reboot", reason: launch?.endReason ?? PARENT_EXITED } as const;
        beginStopping(step, {
          next: "crashed",
          ending: progress.ending ?? ending,
          crash: progress.ending ? NO_CONTAINER : REBOOT,
        });
      }
      managed.clients = [];
      finish(step, progress.at, []);
      break;
    case "sleep_cancelled":
      cancelSleep(step, progress.cause);
      break;
    case "signalled":
      if (stopping) stopping.signalled = true;
      break;
    case "gone": {
      const isLive = (process: Identity): boolean => !progress.goneHolders.some((gone) => isSameProcess(gone, process));
      if (progress.nudge && stopping?.next === "starting") managed.inbox.unshift(progress.nudge);
      finish(
        step,
        progress.at,
        guestsOf(session).filter(({ process }) => isLive(process)),
      );
      break;
    }
    case "typed":
      if (managed.inbox[0]?.id === progress.messageId) managed.inbox[0].typed = progress.typed;
      break;
    case "arrived":
      managed.inbox = managed.inbox.filter(({ id }) => id !== progress.messageId);
      managed.used ||= progress.isPrompt;
      managed.activeAt = progress.at;
      break;
    case "eviction_considered":
      if (managed.activeAt === progress.leftAt) managed.deserted = false;
      break;
  }
}

function beginLaunch(step: ManagedStep, { at, resumes, unrecorded, transcriptSize }: Launching): void {
  const { session } = step;
  const { managed } = session;
  const cause = session.excluded ? "excluded" : unrecorded;
  if (cause) {
    endUnrecorded(step, cause, at, transcriptSize);
    Object.assign(session.run, { holders: [], subagents: [], backgroundTasks: 0, schedules: 0, ...managed.caller });
  } else {
    openNextRun(step, { at, source: resumes ? "resume" : "startup", holder: null, ...managed.caller }, transcriptSize);
  }
  // A turn that a kill left open is not in flight, and not every agent has a hook to say that it has resumed.
  session.run.cue = resumes ? { kind: "resumed", at, transcriptSize } : null;
  managed.launches++;
  managed.activeAt = at;
  managed.launch = {
    at,
    resumedFrom: resumes ? transcriptSize : null,
    pane: null,
    program: null,
    agent: null,
    firstHookAt: null,
    endReason: null,
    astray: false,
  };
}

/** Nothing of the launch is left: the session becomes what it was stopped for. */
function finish(step: ManagedStep, at: number, guests: Holder[]): void {
  const { session } = step;
  const { managed } = session;
  if (!managed.stopping) return;
  const { next, ending, sleep, crash } = managed.stopping;
  const exited = session.run.holders.filter((holder) => !guests.includes(holder));
  noteDepartures(session, exited, at, true);
  Object.assign(managed, {
    stopping: null,
    launch: null,
    deserted: false,
    queued: managed.queued && next === "starting",
  });
  if (guests.length === 0 || session.run.end) {
    // A run that we ended lasted until its agent had gone.
    closeRun(step, ending.cause === "lastword" ? { ...ending, at: Math.max(at, ending.at) } : ending);
  } else if (next === "starting") {
    session.run.holders = guests;
  } else {
    leaveTo(step, guests);
    return;
  }
  if (next === "removed") delist(step);
  else if (next === "parked") park(step);
  else session.state = next;
  managed.crash = next === "crashed" ? crash : null;
  managed.draft = next === "hibernated" && sleep?.trigger === "empty";
}
