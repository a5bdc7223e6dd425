import type { Evidence } from "../sessions/model/holders.ts";
import { hasNoLiveHolder } from "../sessions/model/holders.ts";
import type { Session } from "../sessions/model/record.ts";
import type { SessionEvent } from "../sessions/model/transition.ts";

/** Writes lag hooks. A run that ended with its agent still alive is settled after this much quiet, or this long at most. */
export const SETTLE_QUIET_MS = 1500;
export const SETTLE_LIMIT_MS = 4000;
export const IDLE_MS = 60 * 60 * 1000;
export const IDLE_IN_TURN_MS = 6 * IDLE_MS;

/** What one turn of the watch loop saw. Durations count only the time that the machine was awake. */
export interface Observation {
  now: number;
  evidence: Evidence;
  /** Since the transcript or the record last changed. */
  quietMs: number;
  /** Since this watcher saw the run closed. */
  closedMs: number;
  /** Reads the transcript, so it is asked only when it matters. */
  isTurnOpen(): boolean;
}

export type Decision = SessionEvent | "settle" | null;

/** What the watcher does next about its run. Pure. */
export function decide({ run, managed }: Session, seen: Observation): Decision {
  const { evidence, now } = seen;
  if (run.end) {
    if (run.end.settled) return null;
    const isWriterDone = hasNoLiveHolder(run, evidence) || seen.quietMs >= SETTLE_QUIET_MS;
    const cannotWait = run.end.cause === "server" || run.end.cause === "idle" || seen.closedMs >= SETTLE_LIMIT_MS;
    return isWriterDone || cannotWait ? "settle" : null;
  }
  // How a managed agent's exit ends its run is for the supervisor to say.
  if (!managed && (evidence.gone.length > 0 || hasNoLiveHolder(run, evidence))) {
    return { type: "holders_gone", run: run.number, evidence };
  }
  if (!managed && run.holders.length === 0 && seen.quietMs >= IDLE_MS) {
    if (seen.quietMs >= IDLE_IN_TURN_MS || !seen.isTurnOpen()) {
      return { type: "ended", run: run.number, ending: { at: now, cause: "idle", reason: "idle_timeout" } };
    }
  }
  const stopped = run.subagents.find(({ stop }) => stop && Math.abs(now - stop.at) >= SETTLE_QUIET_MS);
  return stopped ? { type: "subagent_settled", run: run.number, agentId: stopped.id } : null;
}
