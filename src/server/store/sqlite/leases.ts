// A run has an `expires_at` until it has an end. One that the server has ended for silence `is_lapsed`.

import type { Database } from "../../../base/database.ts";
import { WATCHER_LOST } from "../../../protocol/views.ts";
import { LIMITS } from "../../limits.ts";
import { expiryOf, type Hearing, isWorthNoting, JUDGE_AHEAD_MS, type Lease } from "../lease-rules.ts";
import { noteSeen } from "./sessions.ts";
import { withdrawOwnSummary } from "./summaries.ts";

const JUDGED_AT_ONCE = 100;
const IS_LATEST = "runs.id = (SELECT max(id) FROM runs WHERE session = key)";

export interface LeasedRun {
  id: number;
  session: number;
  sessionId: string;
  seenAt: number;
  heardAt: number;
  leaseMs: number;
  isRenewed: number;
  isLatest: number;
  isLapsed: number;
  hasEnd: number;
}

/** The run with that start, or else the latest if none is named. */
export function leasedRun(db: Database, sessionId: string, startedAt: number | null = null): LeasedRun | undefined {
  return db.get<LeasedRun>(
    `SELECT runs.id, session, sessions.id AS sessionId, seen_at AS seenAt, heard_at AS heardAt, lease_ms AS leaseMs,
       is_renewed AS isRenewed, ${IS_LATEST} AS isLatest, is_lapsed AS isLapsed, closed_at NOT NULL AS hasEnd
     FROM sessions JOIN runs ON session = key WHERE sessions.id = ?1 AND (?2 IS NULL OR started_at = ?2)
     ORDER BY runs.id DESC LIMIT 1`,
    sessionId,
    startedAt,
  );
}

/** A sign of life. Returns whether a reader sees a difference. Call it inside a transaction. */
export function renewLease(db: Database, run: LeasedRun | undefined, at: number): boolean {
  if (!run || (run.hasEnd && !(run.isLapsed && run.isLatest))) return false;
  if (run.isLapsed) withdrawEnd(db, run);
  else if (!isWorthNoting(run.leaseMs, at - run.heardAt)) return false;
  // A link's signs are recorded a moment late, so this one may have been overtaken.
  db.run(
    "UPDATE runs SET heard_at = max(heard_at, ?1), expires_at = max(heard_at, ?1) + lease_ms WHERE id = ?2",
    at,
    run.id,
  );
  if (!run.isLatest) return false;
  if (at > run.seenAt) noteSeen(db, run.sessionId, at);
  return Boolean(run.isLapsed) || at - run.seenAt >= LIMITS.lostAfterMs;
}

/** A lease that the link was holding runs from now. Losing a link never withdraws an end. */
export function releaseLease(db: Database, run: LeasedRun, now: number, wasSilent: boolean): void {
  if (run.isLapsed) return;
  noteSeen(db, run.sessionId, now);
  if (run.hasEnd || run.isRenewed) return;
  const heardAt = wasSilent ? run.heardAt : now;
  db.run("UPDATE runs SET heard_at = ?, expires_at = ? + lease_ms WHERE id = ?", heardAt, now, run.id);
}

function withdrawEnd(db: Database, { id, session }: LeasedRun): void {
  db.run(
    "UPDATE runs SET is_open = 1, is_lapsed = 0, closed_at = NULL, end_reason = NULL, end_detail = NULL WHERE id = ?",
    id,
  );
  withdrawOwnSummary(db, session, id);
}

export interface Judged {
  /** The sessions of the runs that were ended. */
  ended: string[];
  hasMore: boolean;
}

/** Ends or extends a few of the leases that are running out. With none, it only reads. */
export function judgeLeases(db: Database, hearing: Hearing, now: number): Judged {
  const due = db.all<Lease & { id: number }>(
    `SELECT runs.id, sessions.id AS sessionId, lease_ms AS leaseMs, is_renewed AS isRenewed, opened_at AS openedAt,
       expires_at AS expiresAt, ${IS_LATEST} AS isLatest
     FROM runs CROSS JOIN sessions ON key = session WHERE expires_at <= ? AND sessions.id NOT NULL
     ORDER BY expires_at LIMIT ${JUDGED_AT_ONCE}`,
    hearing.upTo + JUDGE_AHEAD_MS,
  );
  const judged = due.map((lease) => ({ ...lease, expiry: expiryOf(lease, hearing) }));
  const lapsed = judged.filter(({ expiry }) => expiry <= hearing.upTo);
  const extended = judged.filter(({ expiry, expiresAt }) => expiry > hearing.upTo && expiry > expiresAt);
  if (lapsed.length + extended.length === 0) return { ended: [], hasMore: false };
  db.transaction(() => {
    for (const { id, expiry } of extended) db.run("UPDATE runs SET expires_at = ? WHERE id = ?", expiry, id);
    for (const { id } of lapsed) presumeEnd(db, id, now);
  });
  return { ended: lapsed.map(({ sessionId }) => sessionId), hasMore: due.length === JUDGED_AT_ONCE };
}

/** `ended_at` stays empty, because it is compared with the client's times. Subagents and status stay for a withdrawal. */
function presumeEnd(db: Database, run: number, now: number): void {
  db.run(
    `UPDATE runs SET is_open = 0, is_lapsed = 1, expires_at = NULL, closed_at = heard_at, end_reason = 'other',
       end_detail = ?, summary_due_at = iif(is_summary_off, NULL, ?) WHERE id = ?`,
    WATCHER_LOST,
    now,
    run,
  );
}
