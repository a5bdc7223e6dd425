import { setImmediate as nextTurn } from "node:timers/promises";
import type { Database } from "../../../base/database.ts";
import { digestOf } from "../../../conversation/digest.ts";
import type { Transcripts } from "../../../conversation/ending.ts";
import type { Digest, LiveActivity } from "../../../protocol/views.ts";
import type { Background } from "./background.ts";
import { isIndexed } from "./indexing.ts";
import { type Readers, STREAM_ROWS, type StreamRow } from "./readers.ts";
import { type ToldStatus, verdictOf } from "./status.ts";

const WAIT_MS = 2000;

interface Row {
  cwd: string | null;
  activity: LiveActivity;
  isOpen: number;
  status: string | null;
  resumedAt: number | null;
}

/** Null if the session is deleted meanwhile. */
export async function readDigest(
  db: Database,
  readers: Readers,
  background: Background,
  session: number,
): Promise<Digest | null> {
  const deadline = performance.now() + WAIT_MS;
  const streamAt = (id: number): StreamRow | undefined => db.get<StreamRow>(`${STREAM_ROWS} AND streams.id = ?`, id);
  const [main, ...others] = db.all<StreamRow>(
    `${STREAM_ROWS} AND session = ? ORDER BY agent_id != '', streams.id`,
    session,
  );
  const subagents: Transcripts["subagents"] = [];
  let isPartial = false;
  for (const { id } of main ? [main, ...others] : []) {
    await background.indexed(id, deadline - performance.now());
    isPartial ||= performance.now() > deadline && !isIndexed(db, id);
    const stream = streamAt(id);
    if (stream?.agentId) subagents.push({ id: stream.agentId, state: readers.stateOf(stream) });
    if (stream?.agentId) await nextTurn();
  }
  const stream = main && streamAt(main.id);
  if (!stream) return null;
  const { cwd, activity, isOpen, status, resumedAt } = db.get<Row>(
    `SELECT cwd, activity, is_open AS isOpen, status,
       iif(runs.id > (SELECT min(id) FROM runs WHERE session = key), started_at, 0) AS resumedAt
     FROM sessions JOIN runs ON session = key WHERE key = ? ORDER BY runs.id DESC LIMIT 1`,
    session,
  ) as Row;
  const told: ToldStatus | null = JSON.parse(status ?? "null");
  // A verdict on the open run says nothing of how it ended.
  const current = told && Boolean(told.activity) === Boolean(isOpen) ? told : null;
  const digest = digestOf(
    { main: readers.stateOf(stream), subagents },
    {
      cwd: cwd ?? "",
      worktree: current?.worktree ?? null,
      isWorking: Boolean(isOpen) && activity !== "idle",
      hint: (current ?? verdictOf(db, readers, session)).hint ?? null,
      resumedAt: resumedAt ?? 0,
    },
  );
  return isPartial ? { ...digest, ending: null, is_partial: true } : digest;
}
