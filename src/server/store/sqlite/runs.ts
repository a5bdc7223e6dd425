import type { Database } from "../../../base/database.ts";
import type { VendorName } from "../../../vendors/names.ts";
import type { SessionEnd, SessionStart, WhatsDone } from "../../requests.ts";
import { judgeStart, type RunTimes, runEndedAt } from "../run-rules.ts";
import { ensureStream } from "./lines.ts";
import { savePassages } from "./passages.ts";
import { ensureSession, noteFacts, noteSeen, sessionRow } from "./sessions.ts";
import { recordCue, recordStatus } from "./status.ts";

interface Run extends RunTimes {
  hasEnd: boolean;
  isSummarised: boolean;
}

function runsOf(db: Database, session: number): Run[] {
  return db
    .all<Run>(
      `SELECT id, started_at AS startedAt, ended_at AS endedAt, has_start AS hasStart, is_open AS isOpen,
         closed_at IS NOT NULL AS hasEnd, is_summarised AS isSummarised FROM runs WHERE session = ? ORDER BY id`,
      session,
    )
    .map((run) => ({
      ...run,
      hasStart: Boolean(run.hasStart),
      isOpen: Boolean(run.isOpen),
      hasEnd: Boolean(run.hasEnd),
      isSummarised: Boolean(run.isSummarised),
    }));
}

/** An `ended_at` that was received before names the run that it named then, whatever has started since. */
function runOfEnd(db: Database, session: number, endedAt: number | null): Run {
  const runs = runsOf(db, session);
  const sql = "SELECT run FROM marks WHERE session = ? AND kind = 'end' AND at = ?";
  const mark = db.get<{ run: number }>(sql, session, endedAt);
  return runs.find((run) => run.id === mark?.run) ?? (runEndedAt(runs, endedAt) as Run);
}

export function recordStart(db: Database, start: SessionStart, vendor: VendorName, now: number): void {
  const { key } = ensureSession(db, start.session_id, now, vendor);
  const startedAt = start.started_at ?? null;
  const markSql = "INSERT OR IGNORE INTO marks (session, kind, at) VALUES (?, 'start', ?)";
  if (startedAt !== null && db.run(markSql, key, startedAt) === 0) return;
  const verdict = judgeStart(runsOf(db, key), startedAt);
  if (verdict === "ignore") return;
  if (verdict === "open") {
    db.run("UPDATE runs SET is_open = 0 WHERE session = ? AND is_open", key);
    db.run("INSERT INTO runs (session, opened_at) VALUES (?, ?)", key, now);
    db.run("UPDATE sessions SET activity = 'idle' WHERE key = ?", key);
    recordCue(db, key, "resumed", null);
  }
  db.run(
    "UPDATE runs SET has_start = 1, started_at = ?, source = ? WHERE id = (SELECT max(id) FROM runs WHERE session = ?)",
    startedAt,
    start.source ?? null,
    key,
  );
  noteFacts(db, key, { ...start, vendor });
  noteSeen(db, start.session_id, now);
}

/** Whether this end would close a run that is open now. */
export function wouldClose(db: Database, end: SessionEnd): boolean {
  const session = sessionRow(db, end.session_id);
  return !session || runOfEnd(db, session.key, end.ended_at ?? null).isOpen;
}

/** Returns whether the run that the end names still lacks its summary. */
export function recordEnd(db: Database, end: SessionEnd, vendor: VendorName, now: number): boolean {
  const { key } = ensureSession(db, end.session_id, now, vendor);
  const endedAt = end.ended_at ?? null;
  const run = runOfEnd(db, key, endedAt);
  if (endedAt !== null) db.run("INSERT OR IGNORE INTO marks VALUES (?, 'end', ?, ?)", key, endedAt, run.id);
  if (run.hasEnd) return !run.isSummarised;
  db.run(
    "UPDATE runs SET is_open = 0, ended_at = ?, closed_at = ?, end_reason = ?, end_detail = ? WHERE id = ?",
    endedAt,
    now,
    end.reason || "other",
    end.end_detail || null,
    run.id,
  );
  if (end.status) recordStatus(db, key, end.status);
  if (run.isOpen) {
    db.run("UPDATE streams SET is_stopped = 1 WHERE session = ? AND agent_id != ''", key);
    noteFacts(db, key, end);
    noteSeen(db, end.session_id, now);
  }
  return true;
}

export function recordSummary(db: Database, session: number, summary: WhatsDone, now: number): void {
  const lastEnded = summary.ended_at == null ? runsOf(db, session).findLast((run) => run.hasEnd) : undefined;
  const run = lastEnded ?? runOfEnd(db, session, summary.ended_at ?? null);
  db.run(
    "UPDATE runs SET summary = ?, summary_model = ?, is_summarised = closed_at IS NOT NULL WHERE id = ?",
    summary.content,
    summary.model ?? null,
    run.id,
  );
  if (summary.status) recordStatus(db, session, summary.status);
  savePassages(db, [
    {
      stream: ensureStream(db, session, null).id,
      line: null,
      key: `summary of run ${run.id}`,
      type: "whats_done",
      timestamp: new Date(now).toISOString(),
      content: summary.content,
    },
  ]);
}
