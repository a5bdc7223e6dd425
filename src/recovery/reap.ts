import { setTimeout as sleep } from "node:timers/promises";
import type { Database } from "../base/database.ts";
import { errorCode } from "../base/errors.ts";
import { probe, processTable } from "../process/probe.ts";
import { findLeftovers, type Leftover, measured } from "../sessions/inspect/leftovers.ts";

export const TERM_WAIT_MS = 5000;
const KILL_WAIT_MS = 3000;
const LOOK_EVERY_MS = processTable.isCheap ? 50 : 300;
const MAX_PROCESSES = 10_000;

/**
 * - `terminated`, `killed`: it is gone, after that signal.
 * - `exited`: it went before it was signalled.
 * - `spared`: it has stopped being a leftover, as when its session is resumed.
 * - `denied`: it is another user's.
 * - `survived`: it outlasted the wait.
 */
export type Outcome = "terminated" | "killed" | "exited" | "spared" | "denied" | "survived";

export interface Reaped extends Leftover {
  outcome: Outcome;
}

interface Target {
  leftover: Leftover;
  sent: "SIGTERM" | "SIGKILL" | "denied" | null;
}

const keyOf = ({ process }: Leftover): string => `${process.pid} ${process.start}`;

/** Ends the leftovers that the user has agreed to, and what appears in their sessions meanwhile. */
export async function reap(db: Database, agreed: Leftover[]): Promise<Reaped[]> {
  const sessions = new Set(agreed.map(({ session }) => session.id));
  const targets = new Map(agreed.map((leftover): [string, Target] => [keyOf(leftover), { leftover, sent: null }]));
  // The user may have taken long to answer, so the first look takes nothing over from the list that they saw.
  let earlier: Leftover[] = [];
  let present: Leftover[] = [];
  const startedAt = performance.now();
  for (let waitedMs = 0, emptyLooks = 0; emptyLooks < 2; waitedMs = performance.now() - startedAt) {
    present = findLeftovers(db, earlier).filter(({ session }) => sessions.has(session.id));
    const newcomers = present.filter((each) => !targets.has(keyOf(each))).slice(0, MAX_PROCESSES - targets.size);
    for (const leftover of await measured(newcomers)) targets.set(keyOf(leftover), { leftover, sent: null });
    if (waitedMs >= TERM_WAIT_MS + KILL_WAIT_MS) break;

    const due = present.flatMap((now) => {
      const target = targets.get(keyOf(now));
      return target && target.sent !== "denied" ? { target, now } : [];
    });
    // What a process starts in answer to TERM is its tidying up, which has as long as it has.
    const isTidying = ({ parentPid }: Leftover): boolean =>
      earlier.length > 0 && present.some(({ process }) => process.pid === parentPid);
    for (const { target, now } of due) {
      if (waitedMs >= TERM_WAIT_MS) signal(target, "SIGKILL");
      else if (target.sent === null && !isTidying(now)) signal(target, "SIGTERM");
    }
    earlier = [...targets.values()].map(({ leftover }) => leftover);
    // A process in the middle of `exec` is not listed, so one empty look is not enough.
    emptyLooks = due.length === 0 ? emptyLooks + 1 : 0;
    await sleep(LOOK_EVERY_MS);
  }
  const isPresent = new Set(present.map(keyOf));
  return [...targets].map(([key, target]) => ({ ...target.leftover, outcome: outcomeOf(target, isPresent.has(key)) }));
}

/** By PID, because a group may hold strangers too. */
function signal(target: Target, name: "SIGTERM" | "SIGKILL"): void {
  if (probe(target.leftover.process) !== "alive") return;
  try {
    process.kill(target.leftover.process.pid, name);
    target.sent = name;
  } catch (error) {
    if (errorCode(error) === "EPERM") target.sent = "denied";
  }
}

function outcomeOf({ leftover, sent }: Target, isStillLeftover: boolean): Outcome {
  if (probe(leftover.process) === "gone")
    return sent === "SIGKILL" ? "killed" : sent === "SIGTERM" ? "terminated" : "exited";
  if (sent === "denied") return sent;
  return isStillLeftover || sent === "SIGKILL" ? "survived" : "spared";
}
