import type { Database } from "../base/database.ts";
import { tryLock } from "../base/lock.ts";
import { spawnDetached } from "../process/spawn.ts";
import { isNeglected, LEASE_MS } from "./claims.ts";
import { isAgentGone } from "./evidence.ts";
import { debtors } from "./outbox.ts";
import type { Session } from "./record.ts";
import { spooledFiles } from "./spool.ts";
import { liveSessions } from "./store.ts";
import { isGeneratorRunning, nextSummaryJob } from "./summary-jobs.ts";
import { watcherOf } from "./watchers.ts";

/** Held by the one `recover --wait` of this home. */
export const RECOVERY_LOCK = "recovery";

/** Whether a run should have been closed or settled by now, had its watcher been working. */
export function isOverdue({ run, managed }: Session): boolean {
  if (run.end) return !run.end.settled && (isAgentGone(run) || Math.abs(Date.now() - run.end.endedAt) > LEASE_MS);
  return !managed && isAgentGone(run);
}

/** The cheap check: is anything left that no live process is taking care of? */
export function hasWorkForRecovery(db: Database): boolean {
  // In the order in which work moves from one kind to the next, so that none slips between two looks.
  return (
    spooledFiles().length > 0 ||
    liveSessions(db).some((session) => !watcherOf(db, session.id) || isOverdue(session)) ||
    [...debtors(db)].some(([id, since]) => !watcherOf(db, id) || isNeglected(db, id, since)) ||
    (nextSummaryJob(db) !== null && !isGeneratorRunning())
  );
}

/** A running recovery looks for work once more after it lets go of its lock, so work committed before this call is seen. */
export function startRecovery(env?: NodeJS.ProcessEnv): void {
  const lock = tryLock(RECOVERY_LOCK);
  if (!lock) return;
  lock.release();
  spawnDetached(["recover", "--wait", "--background"], { env });
}

export function startRecoveryIfNeeded(db: Database, env?: NodeJS.ProcessEnv): void {
  if (hasWorkForRecovery(db)) startRecovery(env);
}
