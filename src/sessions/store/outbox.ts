import type { Database } from "../../base/database.ts";
import type { Owed } from "../model/record.ts";

export interface OutboxEntry {
  seq: number;
  event: Owed;
}

/** Only the latest of these matters, which keeps the outbox small through a long outage. */
const REPLACEABLE: Owed["kind"][] = ["stop", "notification", "summary"];

export function enqueue(db: Database, sessionId: string, event: Owed): void {
  const { run, kind } = event;
  if (REPLACEABLE.includes(kind)) {
    db.run("DELETE FROM outbox WHERE session_id = ? AND run = ? AND kind = ?", sessionId, run, kind);
  }
  db.run(
    "INSERT INTO outbox (session_id, run, kind, event, queued_at) VALUES (?, ?, ?, ?, ?)",
    sessionId,
    run,
    kind,
    JSON.stringify(event),
    Date.now(),
  );
}

/** A session's entries in order, less those set aside. */
export function pendingOf(db: Database, sessionId: string): OutboxEntry[] {
  return db
    .all<{ seq: number; event: string }>(
      "SELECT seq, event FROM outbox WHERE session_id = ? AND refusal IS NULL ORDER BY seq",
      sessionId,
    )
    .map(({ seq, event }) => ({ seq, event: JSON.parse(event) as Owed }));
}

/** Since when each session that owes something has owed it. */
export function owedSinceBySession(db: Database): Map<string, number> {
  const rows = db.all<{ id: string; since: number }>(
    "SELECT session_id AS id, min(queued_at) AS since FROM outbox WHERE refusal IS NULL GROUP BY session_id",
  );
  return new Map(rows.map(({ id, since }) => [id, since]));
}

export function acknowledge(db: Database, seq: number): void {
  db.run("DELETE FROM outbox WHERE seq = ?", seq);
}

/** Counts one more time that an otherwise healthy server has failed on this entry, and returns the count. */
export function addStrike(db: Database, seq: number): number {
  return (
    db.get<{ strikes: number }>("UPDATE outbox SET strikes = strikes + 1 WHERE seq = ? RETURNING strikes", seq)
      ?.strikes ?? 0
  );
}

/** Of a session that has become excluded, only what opens and closes its runs may still go out. */
export function dropContent(db: Database, sessionId: string): void {
  db.run("DELETE FROM outbox WHERE session_id = ? AND kind IN ('title', 'stop', 'notification', 'summary')", sessionId);
  db.run(
    "UPDATE outbox SET event = json_replace(event, '$.subagent.stop.lastMessage', '') WHERE session_id = ?",
    sessionId,
  );
}

/** Keeps a refused entry on the record, out of the way of those behind it. */
export function setAside(db: Database, seq: number, refusal: string): void {
  db.run("UPDATE outbox SET refusal = ? WHERE seq = ?", refusal, seq);
}

export function refusalOf(db: Database, sessionId: string, run: number, kind: Owed["kind"]): string | null {
  const sql = "SELECT refusal FROM outbox WHERE session_id = ? AND run = ? AND kind = ?";
  return db.get<{ refusal: string | null }>(sql, sessionId, run, kind)?.refusal ?? null;
}
