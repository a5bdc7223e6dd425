import type { Database } from "../base/database.ts";
import { isLocked } from "../base/lock.ts";
import { GENERATOR_LOCK, startRecovery } from "../process/background.ts";
import { isRunElsewhere, presumedOverAt } from "../sessions/inspect/containers.ts";
import { isAgentGone } from "../sessions/inspect/evidence.ts";
import { isStalled, STALLED_AFTER_MS, watcherOf } from "../sessions/inspect/ownership.ts";
import type { Session } from "../sessions/model/record.ts";
import { owedSinceBySession } from "../sessions/store/outbox.ts";
import { liveSessions } from "../sessions/store/sessions.ts";
import { spooledFiles } from "../sessions/store/spool.ts";
import { nextSummaryJob } from "../sessions/store/summary-jobs.ts";
import { hasPresumedWork } from "./presumed.ts";

/** A lease that runs out later than this is left to a later hook or command. */
const LEASE_WAIT_MS = 5 * 60_000;

/** An open run elsewhere gets its watcher from its own next hook. A managed one needs a supervisor to close it. */
export function canBeWatchedHere(session: Session): boolean {
  const { run, managed } = session;
  return run.end !== null || !isRunElsewhere(run) || (managed !== null && isAgentGone(session));
}

function needsRecovery(db: Database, session: Session): boolean {
  if (isOverdue(session)) return true;
  if (watcherOf(db, session.id)) return false;
  return canBeWatchedHere(session) || (presumedOverAt(session) ?? Infinity) < Date.now() + LEASE_WAIT_MS;
}

/** Whether a run should have been closed or settled by now, had its watcher been working. */
export function isOverdue(session: Session): boolean {
  const { run, managed } = session;
  if (run.end)
    return !run.end.settled && (isAgentGone(session) || Math.abs(Date.now() - run.end.endedAt) > STALLED_AFTER_MS);
  return !managed && isAgentGone(session);
}

/** The cheap check: is anything left that no live process is taking care of? */
export function hasWorkForRecovery(db: Database): boolean {
  // In the order in which work moves from one kind to the next, so that none slips between two looks.
  return (
    spooledFiles().length > 0 ||
    liveSessions(db).some((session) => needsRecovery(db, session)) ||
    hasPresumedWork(db) ||
    [...owedSinceBySession(db)].some(([id, since]) => !watcherOf(db, id) || isStalled(db, id, since)) ||
    (nextSummaryJob(db) !== null && !isLocked(GENERATOR_LOCK))
  );
}

export function startRecoveryIfNeeded(db: Database, env?: NodeJS.ProcessEnv): void {
  if (hasWorkForRecovery(db)) startRecovery(env);
}
