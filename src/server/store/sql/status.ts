// What a session is doing. Its watcher's verdict stands if it gives one; for other clients, hooks and lines tell.

import { type CueKind, judgeActivity, type Verdict } from "../../../conversation/activity.ts";
import type { RunStatus } from "../../requests.ts";
import type { Flag, Sql } from "./engine.ts";
import { type Readers, STREAM_ROWS, type StreamRow } from "./readers.ts";
import { ensureStream, saveGap } from "./streams.ts";

/** As the watcher told it, less its gaps. */
export type ToldStatus = Pick<RunStatus, "activity" | "hint" | "worktree">;

export async function recordStatus(
  sql: Sql,
  session: number,
  { started_at, activity, hint, worktree, gaps }: RunStatus,
  now: number,
): Promise<void> {
  for (const gap of gaps ?? [])
    await saveGap(sql, (await ensureStream(sql, session, gap.agent_id ?? null)).id, gap.line, gap);
  const run = await sql.get<{ id: number; isOpen: Flag; status: string | null }>(
    `SELECT id, is_open AS "isOpen", status FROM runs WHERE session = ? AND started_at = ?`,
    session,
    started_at ?? null,
  );
  // A live status can be overtaken by the run's end.
  if (!run || (activity && !run.isOpen)) return;
  const before: ToldStatus = JSON.parse(run.status ?? "{}");
  // What git said while the run was open is not what it left.
  const status: ToldStatus = {
    activity,
    hint,
    worktree: worktree ?? (!before.activity === !activity ? before.worktree : null),
  };
  await sql.run("UPDATE runs SET status = ? WHERE id = ?", JSON.stringify(status), run.id);
  if (activity) await setActivity(sql, session, activity, now);
}

/** What a hook says stands until a line that arrives after it says otherwise. */
export async function recordCue(sql: Sql, session: number, cue: CueKind, waitingFor: string | null): Promise<void> {
  await sql.run("UPDATE sessions SET cue = ?, waiting_for = ? WHERE key = ?", cue, waitingFor, session);
  await sql.run("UPDATE streams SET activity_line = last_line WHERE session = ?", session);
}

/** Resolves to whether its turn is at a standstill: it has ended, or it waits. */
export async function refreshActivity(sql: Sql, readers: Readers, session: number, now: number): Promise<boolean> {
  const run = await sql.get<{ isOpen: Flag; isTold: Flag; activity: string }>(
    `SELECT is_open AS "isOpen", status IS NOT NULL AS "isTold", activity FROM sessions JOIN runs ON session = key
     WHERE key = ? ORDER BY runs.id DESC LIMIT 1`,
    session,
  );
  if (!run?.isOpen) return true;
  const { activity } = run.isTold ? run : await verdictOf(sql, readers, session);
  if (activity !== run.activity) await setActivity(sql, session, activity, now);
  return activity === "waiting";
}

export async function verdictOf(
  sql: Sql,
  readers: Readers,
  session: number,
): Promise<Pick<Verdict, "activity" | "hint">> {
  const streams = await sql.all<StreamRow>(
    `${STREAM_ROWS} AND session = ? AND NOT is_stopped ORDER BY agent_id LIMIT 65`,
    session,
  );
  const cue = await cueOf(sql, session);
  const states = [];
  for (const stream of streams) states.push({ cueLine: stream.cueLine, ...(await readers.stateOf(sql, stream)) });
  const [main, ...others] = states;
  if (!main) return { activity: "unknown", hint: null };
  // A notification does not say whose call it is about. It was a subagent's if one has gone on and no other is open.
  const isAnswered =
    cue === "asking" &&
    others.some(({ answeredAt, cueLine }) => answeredAt > cueLine) &&
    states.every(({ calls }) => calls.every(({ delegates }) => delegates));
  return judgeActivity(main, {
    reported: null,
    cue: cue && !isAnswered ? { kind: cue, at: main.cueLine } : null,
    runningSubagents: others.filter(({ phase }) => phase === "open").length,
    backgroundTasks: 0,
  });
}

export async function cueOf(sql: Sql, session: number): Promise<CueKind | null> {
  return (await sql.get<{ cue: CueKind | null }>("SELECT cue FROM sessions WHERE key = ?", session))?.cue ?? null;
}

/** A question's text lasts as long as that wait. */
async function setActivity(sql: Sql, session: number, activity: string, now: number): Promise<void> {
  await sql.run(
    `UPDATE sessions SET activity = ?2, activity_at = ?3, waiting_for = CASE WHEN activity != 'waiting' THEN waiting_for END
     WHERE key = ?1 AND activity != ?2`,
    ...[session, activity, now],
  );
}
