import type { SessionEnd, SessionStart, WhatsDone } from "../../requests.ts";
import { leaseTermsOf, SUMMARY_WAIT_MS } from "../lease-rules.ts";
import { judgeStart, type RunTimes, runEndedAt } from "../run-rules.ts";
import { noteExtent } from "./digest.ts";
import type { Sql } from "./engine.ts";
import { leasedRun, renewLease } from "./leases.ts";
import { noteFacts, noteSeen, openRun } from "./sessions.ts";
import { recordCue, recordStatus } from "./status.ts";
import { indexSummary, withdrawOwnSummary } from "./summaries.ts";

interface Run extends RunTimes {
  /** A client's. */
  hasEnd: boolean;
  isLatest: boolean;
  isSummarised: boolean;
  isSummaryOff: boolean;
}

async function runsOf(sql: Sql, session: number): Promise<Run[]> {
  const runs = await sql.all<Run>(
    `SELECT id, started_at AS "startedAt", ended_at AS "endedAt", has_start AS "hasStart", is_open AS "isOpen",
       is_lapsed AS "isLapsed", closed_at IS NOT NULL AND NOT is_lapsed AS "hasEnd", is_summarised AS "isSummarised",
       is_summary_off AS "isSummaryOff"
     FROM runs WHERE session = ? ORDER BY id`,
    session,
  );
  return runs.map((run, index) => ({
    ...run,
    hasStart: Boolean(run.hasStart),
    isOpen: Boolean(run.isOpen),
    isLapsed: Boolean(run.isLapsed),
    isLatest: index === runs.length - 1,
    hasEnd: Boolean(run.hasEnd),
    isSummarised: Boolean(run.isSummarised),
    isSummaryOff: Boolean(run.isSummaryOff),
  }));
}

/** It is open, or a sign of life would open it again. */
const isCurrent = (run: Run): boolean => run.isLatest && !run.hasEnd;

async function stopSubagents(sql: Sql, session: number): Promise<void> {
  await sql.run("UPDATE streams SET is_stopped = TRUE WHERE session = ? AND agent_id != ''", session);
}

/** An `ended_at` that was received before names the run that it named then, whatever has started since. */
async function runOfEnd(sql: Sql, session: number, endedAt: number | null): Promise<Run> {
  const runs = await runsOf(sql, session);
  const mark = await sql.get<{ run: number }>(
    "SELECT run FROM marks WHERE session = ? AND kind = 'end' AND at = ?",
    session,
    endedAt,
  );
  return runs.find((run) => run.id === mark?.run) ?? (runEndedAt(runs, endedAt) as Run);
}

/** Resolves to whether it is new. */
async function mark(
  sql: Sql,
  session: number,
  kind: "start" | "end",
  at: number | null,
  run: number | null,
): Promise<boolean> {
  return (
    at === null ||
    (await sql.run("INSERT INTO marks VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING", session, kind, at, run)) > 0
  );
}

export async function recordStart(
  sql: Sql,
  key: number,
  start: SessionStart,
  vendor: string,
  now: number,
): Promise<void> {
  // Nothing makes it the team's again, because what was said in it meanwhile was said in private.
  if (start.default_visibility === "private") await sql.run("UPDATE sessions SET is_private = TRUE WHERE key = ?", key);
  const startedAt = start.started_at ?? null;
  if (!(await mark(sql, key, "start", startedAt, null))) return;
  const runs = await runsOf(sql, key);
  const verdict = judgeStart(runs, startedAt);
  if (verdict === "ignore") return;
  if (verdict === "open") {
    if (runs.at(-1)?.isLapsed) await stopSubagents(sql, key);
    await noteExtent(sql, key);
    await sql.run("UPDATE runs SET is_open = FALSE WHERE session = ? AND is_open", key);
    await openRun(sql, key, now);
    await sql.run("UPDATE sessions SET activity = 'idle', activity_at = ? WHERE key = ?", now, key);
    await recordCue(sql, key, "resumed", null);
  }
  await renewLease(sql, await leasedRun(sql, key), now);
  const { leaseMs, isRenewed } = leaseTermsOf(start);
  await sql.run(
    `UPDATE runs SET has_start = TRUE, started_at = ?1, source = ?2, lease_ms = ?3, is_renewed = ?4, heard_at = ?5,
       expires_at = CASE WHEN is_open THEN ?6 ELSE expires_at END, is_summary_off = ?7,
       summary_due_at = CASE WHEN NOT ?7 THEN summary_due_at END
     WHERE id = (SELECT max(id) FROM runs WHERE session = ?8)`,
    ...[startedAt, start.source ?? null, leaseMs, isRenewed, now, now + leaseMs, start.summary === "off", key],
  );
  await noteFacts(sql, key, { ...start, vendor, machine: start.machine ?? start.harness_inventory?.machine_id });
  await noteSeen(sql, key, now);
}

export async function wouldClose(sql: Sql, key: number, end: SessionEnd): Promise<boolean> {
  return isCurrent(await runOfEnd(sql, key, end.ended_at ?? null));
}

/** Resolves to whether the run that the end names still lacks its summary. */
export async function recordEnd(sql: Sql, key: number, end: SessionEnd, now: number): Promise<boolean> {
  const endedAt = end.ended_at ?? null;
  const run = await runOfEnd(sql, key, endedAt);
  await mark(sql, key, "end", endedAt, run.id);
  if (run.hasEnd) return !run.isSummarised;
  if (run.isLapsed) await withdrawOwnSummary(sql, key, run.id);
  await sql.run(
    `UPDATE runs SET is_open = FALSE, is_lapsed = FALSE, expires_at = NULL, ended_at = ?, closed_at = ?, end_reason = ?,
       end_detail = ?, end_cause = ?, summary_due_at = ? WHERE id = ?`,
    ...[endedAt, now, end.reason || "other", end.end_detail || null, end.end_cause ?? null],
    ...[run.isSummaryOff || end.summary === "off" ? null : now + SUMMARY_WAIT_MS, run.id],
  );
  if (end.status) await recordStatus(sql, key, end.status, now);
  if (isCurrent(run)) {
    await stopSubagents(sql, key);
    await noteFacts(sql, key, end);
    await noteSeen(sql, key, now);
  }
  return true;
}

export async function recordSummary(sql: Sql, session: number, summary: WhatsDone, now: number): Promise<void> {
  const isEnded = (run: Run): boolean => run.hasEnd || (run.isLapsed && run.isLatest);
  const lastEnded = summary.ended_at == null ? (await runsOf(sql, session)).findLast(isEnded) : undefined;
  const run = lastEnded ?? (await runOfEnd(sql, session, summary.ended_at ?? null));
  await sql.run(
    "UPDATE runs SET summary = ?, summary_model = ?, is_summarised = ?, own_summary = NULL, summary_due_at = NULL WHERE id = ?",
    ...[summary.content, summary.model ?? null, run.hasEnd, run.id],
  );
  if (summary.status) await recordStatus(sql, session, summary.status, now);
  const behind = await sql.get(
    "SELECT 1 FROM streams WHERE session = ? AND agent_id = '' AND indexed_line < last_line",
    session,
  );
  await indexSummary(sql, session, run.id, summary.content, Math.min(now, run.endedAt ?? now), behind !== undefined);
}
