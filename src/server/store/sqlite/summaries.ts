// A run shows the server's `own_summary` while it has one. The client's is kept apart, so a withdrawal brings it back.

import type { Database } from "../../../base/database.ts";
import { ensureStream } from "./lines.ts";
import { removeKeyedPassage, savePassages } from "./passages.ts";

/** After this long, a summary that was begun and not saved is begun again. */
const RETRY_MS = 5000;

export const SHOWN_SUMMARY = "coalesce(own_summary, summary)";

export interface DueSummary {
  run: number;
  session: number;
  sessionId: string;
  dueAt: number;
  /** As stored. Null while the run is the latest. */
  extent: string | null;
}

const keyOf = (run: number): string => `summary of run ${run}`;

export function nextDueSummary(db: Database): DueSummary | undefined {
  return db.get<DueSummary>(
    `SELECT runs.id AS run, session, sessions.id AS sessionId, summary_due_at AS dueAt, extent
     FROM runs CROSS JOIN sessions ON key = session WHERE summary_due_at NOT NULL AND sessions.id NOT NULL
     ORDER BY summary_due_at LIMIT 1`,
  );
}

/** It goes to the back of the queue first, so one that cannot be written holds up no other. */
export function takeDueSummary(db: Database, now: number): DueSummary | undefined {
  const due = nextDueSummary(db);
  if (!due || due.dueAt > now) return undefined;
  const dueAt = now + RETRY_MS;
  db.run("UPDATE runs SET summary_due_at = ? WHERE id = ?", dueAt, due.run);
  return { ...due, dueAt };
}

/** Does nothing if, while it was being written, the client's came, the end changed or the next run began. */
export function saveOwnSummary(db: Database, due: DueSummary, content: string, now: number): void {
  const isWanted = db.run(
    `UPDATE runs SET own_summary = ?, summary_due_at = NULL
     WHERE id = ? AND summary_due_at = ? AND extent IS ? AND (SELECT id FROM sessions WHERE key = session) NOT NULL`,
    content,
    due.run,
    due.dueAt,
    due.extent,
  );
  if (!isWanted) return;
  indexSummary(db, due.session, due.run, content, now);
  // In the recap it belongs before the next run's lines.
  db.run(
    "UPDATE passages SET after_line = coalesce(? ->> '$.streams[0].lastLine', after_line) WHERE stream = ? AND key = ?",
    due.extent,
    ensureStream(db, due.session, null).id,
    keyOf(due.run),
  );
}

/** Whether it is written or only due. */
export function withdrawOwnSummary(db: Database, session: number, run: number): void {
  const before = db.get<{ own: string | null; summary: string | null; heardAt: number }>(
    "SELECT own_summary AS own, summary, heard_at AS heardAt FROM runs WHERE id = ?",
    run,
  );
  db.run("UPDATE runs SET own_summary = NULL, summary_due_at = NULL WHERE id = ?", run);
  if (!before?.own) return;
  if (before.summary === null) removeKeyedPassage(db, ensureStream(db, session, null).id, keyOf(run));
  else indexSummary(db, session, run, before.summary, before.heardAt);
}

/** For the search and the recap, in place of the run's last one. */
export function indexSummary(db: Database, session: number, run: number, content: string, at: number): void {
  const stream = ensureStream(db, session, null).id;
  const timestamp = new Date(at).toISOString();
  savePassages(db, [{ stream, line: null, key: keyOf(run), type: "whats_done", timestamp, content }]);
}
