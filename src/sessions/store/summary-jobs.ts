import type { Database } from "../../base/database.ts";
import type { Owed } from "../model/record.ts";

export type OwedEnd = Extract<Owed, { kind: "end" }>;

/** A summary that the server asked for when it acknowledged `end`. */
export interface SummaryJob {
  sessionId: string;
  end: OwedEnd;
  attempts: number;
}

export function addSummaryJob(db: Database, sessionId: string, end: OwedEnd): void {
  db.run("INSERT OR IGNORE INTO summary_jobs VALUES (?, ?, ?, 0)", sessionId, end.run, JSON.stringify(end));
}

export function nextSummaryJob(db: Database): SummaryJob | null {
  const row = db.get<{ sessionId: string; event: string; attempts: number }>(
    "SELECT session_id AS sessionId, event, attempts FROM summary_jobs ORDER BY rowid LIMIT 1",
  );
  return row ? { sessionId: row.sessionId, end: JSON.parse(row.event) as OwedEnd, attempts: row.attempts } : null;
}

export function countAttempt(db: Database, { sessionId, end }: SummaryJob): void {
  db.run("UPDATE summary_jobs SET attempts = attempts + 1 WHERE session_id = ? AND run = ?", sessionId, end.run);
}

/** False if the job was no longer there. */
export function finishSummaryJob(db: Database, { sessionId, end }: SummaryJob): boolean {
  return db.run("DELETE FROM summary_jobs WHERE session_id = ? AND run = ?", sessionId, end.run) > 0;
}

export function hasSummaryJob(db: Database, sessionId: string): boolean {
  return db.get("SELECT 1 FROM summary_jobs WHERE session_id = ?", sessionId) !== undefined;
}
