// A run shows the server's `own_summary` while it has one. The client's is kept apart, so a withdrawal brings it back.

import type { Sql } from "./engine.ts";
import { removeKeyedPassage, savePassages } from "./passages.ts";
import { ensureStream } from "./streams.ts";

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

export function nextDueSummary(sql: Sql): Promise<DueSummary | undefined> {
  return sql.get(
    `SELECT runs.id AS run, session, sessions.id AS "sessionId", summary_due_at AS "dueAt", extent
     FROM runs CROSS JOIN sessions WHERE key = session AND summary_due_at IS NOT NULL AND sessions.id IS NOT NULL
     ORDER BY summary_due_at LIMIT 1`,
  );
}

/** It goes to the back of the queue first, so no other process takes it, and one that cannot be written holds up no other. */
export async function takeDueSummary(sql: Sql, now: number): Promise<DueSummary | undefined> {
  const due = await nextDueSummary(sql);
  if (!due || due.dueAt > now) return undefined;
  const dueAt = now + RETRY_MS;
  const isTaken = await sql.run(
    "UPDATE runs SET summary_due_at = ? WHERE id = ? AND summary_due_at = ?",
    dueAt,
    due.run,
    due.dueAt,
  );
  return isTaken ? { ...due, dueAt } : undefined;
}

/** Does nothing if, while it was being written, the client's came, the end changed or the next run began. */
export async function saveOwnSummary(sql: Sql, due: DueSummary, content: string, now: number): Promise<void> {
  const isWanted = await sql.run(
    `UPDATE runs SET own_summary = ?, summary_due_at = NULL WHERE id = ? AND summary_due_at = ?
       AND extent IS NOT DISTINCT FROM ? AND (SELECT id FROM sessions WHERE key = session) IS NOT NULL`,
    ...[content, due.run, due.dueAt, due.extent],
  );
  if (!isWanted) return;
  const stream = await indexSummary(sql, due.session, due.run, content, now);
  if (due.extent === null) return;
  // In the recap it belongs before the next run's lines.
  const afterLine: number = JSON.parse(due.extent).streams[0].lastLine;
  await sql.run("UPDATE passages SET after_line = ? WHERE stream = ? AND key = ?", afterLine, stream, keyOf(due.run));
}

/** Whether it is written or only due. */
export async function withdrawOwnSummary(sql: Sql, session: number, run: number): Promise<void> {
  const before = await sql.get<{ own: string | null; summary: string | null; heardAt: number }>(
    `SELECT own_summary AS own, summary, heard_at AS "heardAt" FROM runs WHERE id = ?`,
    run,
  );
  await sql.run("UPDATE runs SET own_summary = NULL, summary_due_at = NULL WHERE id = ?", run);
  if (!before?.own) return;
  if (before.summary === null) await removeKeyedPassage(sql, (await ensureStream(sql, session, null)).id, keyOf(run));
  else await indexSummary(sql, session, run, before.summary, before.heardAt);
}

/** For the search and the recap, in place of the run's last one. Resolves to the stream that has it. */
export async function indexSummary(
  sql: Sql,
  session: number,
  run: number,
  content: string,
  at: number,
  isAhead: boolean = false,
): Promise<number> {
  const stream = (await ensureStream(sql, session, null)).id;
  const timestamp = new Date(at).toISOString();
  await savePassages(sql, [{ stream, line: null, key: keyOf(run), type: "whats_done", timestamp, content, isAhead }]);
  return stream;
}
