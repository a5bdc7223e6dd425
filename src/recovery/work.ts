import type { Database } from "../base/database.ts";
import { isLocked } from "../base/lock.ts";
import { GENERATOR_LOCK, startRecovery } from "../process/background.ts";
import { isAgentGone } from "../sessions/inspect/evidence.ts";
import { isStalled, STALLED_AFTER_MS, watcherOf } from "../sessions/inspect/ownership.ts";
import type { Session } from "../sessions/model/record.ts";
import { owedSinceBySession } from "../sessions/store/outbox.ts";
import { liveSessions } from "../sessions/store/sessions.ts";
import { spooledFiles } from "../sessions/store/spool.ts";
import { nextSummaryJob } from "../sessions/store/summary-jobs.ts";

/** Whether a run should have been closed or settled by now, had its watcher been working. */
export function isOverdue({ run, managed }: Session): boolean {
  if (run.end)
    return !run.end.settled && (isAgentGone(run) || Math.abs(Date.now() - run.end.endedAt) > STALLED_AFTER_MS);
  return !managed && isAgentGone(run);
}

/** The cheap check: is anything left that no live process is taking care of? */
export function hasWorkForRecovery(db: Database): boolean {
  // In the order in which work moves from one kind to the next, so that none slips between two looks.
  return (
    spooledFiles().length > 0 ||
    liveSessions(db).some((session) => !watcherOf(db, session.id) || isOverdue(session)) ||
    [...owedSinceBySession(db)].some(([id, since]) => !watcherOf(db, id) || isStalled(db, id, since)) ||
    (nextSummaryJob(db) !== null && !isLocked(GENERATOR_LOCK))
  );
}

export function startRecoveryIfNeeded(db: Database, env?: NodeJS.ProcessEnv): void {
  if (hasWorkForRecovery(db)) startRecovery(env);
}
