import { titleFrom } from "../../../conversation/title.ts";
import { isSameProcess } from "../../../process/identity.ts";
import { noteDepartures } from "../departures.ts";
import { dropGoneHolders, holds, join } from "../holders.ts";
import { type HookEvent, noteHook, openingOf, takeHook } from "../hook.ts";
import type { Session, Step } from "../record.ts";
import { closeRun, endUnrecorded, newSession, openNextRun, retitle } from "../run.ts";
import { cancelSleep, explainedEnd, leaveTo } from "./moves.ts";
import { guestsOf, isManaged, type ManagedSession, type ManagedStep } from "./session.ts";

/** A hook, once it is known whose it is. */
export type AgentEvent = { event: HookEvent } & (
  | { type: "own" }
  /** From an agent that we did not launch. */
  | { type: "guest" }
  /** The launched agent has gone on to another conversation: `left` is for the old record, `followed` for the new. */
  | { type: "left" }
  | { type: "followed"; from: ManagedSession }
  | { type: "strayed" }
  /** The launched agent has taken a prompt in a conversation that it runs beside this one. */
  | { type: "prompted_beside" }
);

const INPUT = "input reached the agent";

export function sessionForFollower(change: AgentEvent): Session | null {
  if (change.type !== "followed") return null;
  const { event, from } = change;
  return newSession(from.vendor, event.hook.report, openingOf(event, from.managed.caller.server));
}

export function takeAgentEvent(step: Step, change: AgentEvent): void {
  const { session, owed } = step;
  const { event } = change;
  if (change.type === "followed") follow(step, change.from, event);
  if (!isManaged(session)) return;
  if (change.type === "guest") takeGuestHook({ session, owed }, event);
  else if (change.type === "left") leaveConversation({ session, owed }, event);
  else if (change.type === "prompted_beside") takePrompt({ session, owed }, event);
  else if (change.type !== "strayed") takeOwnHook({ session, owed }, event);
  else if (session.managed.launch) session.managed.launch.astray = true;
}

function takeOwnHook(step: ManagedStep, event: HookEvent): void {
  const { session } = step;
  const { managed } = session;
  const { launch } = managed;
  const { agent, report, at, unrecorded } = event.hook;
  if (!launch) return;
  const cause = session.excluded ? "excluded" : unrecorded;
  if (cause) endUnrecorded(step, cause, at, event.evidence.transcriptSize);
  else if (report.kind !== "end")
    openNextRun(step, openingOf(event, managed.caller.server), event.evidence.transcriptSize);
  if (agent && !agent.wasGone) {
    const others = session.run.end
      ? []
      : guestsOf(session).filter(({ process }) => !isSameProcess(process, agent.process));
    session.run.holders = [{ process: agent.process, sessionLock: null }, ...others];
    launch.agent = agent.process;
  }
  launch.firstHookAt ??= at;
  launch.astray = false;
  // An agent moves its transcript when the user moves the conversation to another folder.
  const hasMoved = managed.used && session.transcriptPath !== event.transcriptPath && report.kind !== "start";
  noteHook(session.run.end ? { session, owed: [] } : step, event);
  if (hasMoved) managed.folder = session.cwd;
  const title = "name" in report && report.name && !cause && !session.crossed ? titleFrom(report.name, "user") : null;
  if (title) retitle(step, title);
  if (report.kind === "end") launch.endReason = report.reason;
  if (report.kind === "start" || report.kind === "prompt") launch.endReason = null;
  if (report.kind === "prompt") takePrompt(step, event);
  if (report.kind === "stop") Object.assign(managed, { used: true, activeAt: at });
  if (report.kind === "subagent_start") cancelSleep(step, INPUT);
}

function takePrompt(step: ManagedStep, { hook: { report, at } }: HookEvent): void {
  const { managed } = step.session;
  const typed = managed.inbox[0]?.typed;
  if ("byUser" in report && report.byUser && typed?.launch === managed.launches) typed.isHeard = true;
  managed.activeAt = at;
  cancelSleep(step, INPUT);
}

function takeGuestHook(step: ManagedStep, event: HookEvent): void {
  const { session } = step;
  const { agent, report, launch, unrecorded } = event.hook;
  const isHolder = agent !== null && holds(session.run, agent.process);
  const opens = report.kind === "start" || report.kind === "prompt" || report.kind === "stop";
  // Hooks outlive their agent, and one of an earlier launch must not pass for a new agent's.
  const isNewcomer = opens && (agent ? !agent.wasGone && !isHolder : report.kind === "start" && launch === null);
  if (session.state !== "starting" && session.state !== "running" && session.state !== "stopping") {
    if (!isNewcomer) return;
    Object.assign(session, { managed: null, state: "ended" });
    takeHook(step, event);
  } else if (isNewcomer && agent && !unrecorded && !session.excluded) {
    // Our own agent is the supervisor's to report as gone, so no holder counts as gone here.
    join(step, openingOf(event, session.managed.caller.server), { ...event.evidence, gone: [] });
    cancelSleep(step, "another process opened the conversation");
  } else if (
    report.kind === "end" &&
    agent &&
    guestsOf(session).some(({ process }) => isSameProcess(process, agent.process))
  ) {
    session.run.holders = session.run.holders.filter(({ process }) => !isSameProcess(process, agent.process));
  }
}

function leaveConversation(step: ManagedStep, { hook }: HookEvent): void {
  const { session } = step;
  const { launch, ephemeral, used } = session.managed;
  const guests = guestsOf(session);
  const own = session.run.holders.filter((holder) => !guests.includes(holder));
  noteDepartures(session, own, hook.at);
  session.name = null;
  if (guests.length > 0 && !session.run.end) {
    leaveTo(step, guests);
    return;
  }
  if (launch) closeRun(step, explainedEnd(launch, "superseded", hook.at));
  const listed = (session.crossed || used) && !ephemeral && !session.excluded;
  Object.assign(session, { managed: null, state: "ended", listed });
}

function follow(step: Step, from: ManagedSession, { evidence }: HookEvent): void {
  const { session } = step;
  dropGoneHolders(step, evidence);
  const managed = structuredClone(from.managed);
  managed.inbox.push(...(session.managed?.inbox ?? []));
  managed.used = session.crossed;
  if (managed.stopping?.sleep) managed.stopping.sleep.transcriptSize = 0;
  Object.assign(session, { managed, state: from.state, name: from.name, listed: true, oneShot: false });
}
