import { setImmediate as nextTurn } from "node:timers/promises";
import type { Database } from "../../../base/database.ts";
import { type CueKind, judgeActivity } from "../../../conversation/activity.ts";
import { digestOf, type Surroundings } from "../../../conversation/digest.ts";
import type { Transcripts } from "../../../conversation/ending.ts";
import { type Digest, type EndingHint, type LiveActivity, WATCHER_LOST } from "../../../protocol/views.ts";
import type { Background } from "./background.ts";
import { isIndexed } from "./indexing.ts";
import { type Readers, STREAM_ROWS, type StreamRow } from "./readers.ts";
import { type ToldStatus, verdictOf } from "./status.ts";

const WAIT_MS = 2000;

interface Row {
  cwd: string | null;
  activity: LiveActivity;
  isOpen: number;
  isLapsed: number;
  endDetail: string | null;
  status: string | null;
  resumedAt: number | null;
}

/** Where a run's lines stop, and its last hook. The main stream is the first. */
interface Extent {
  cue: CueKind | null;
  streams: { id: number; lastLine: number; cueLine: number }[];
}

/** Call it before the next run opens. A run that has the client's summary needs none. */
export function noteExtent(db: Database, session: number): void {
  const streams: Extent["streams"] = db.all(
    "SELECT id, last_line AS lastLine, activity_line AS cueLine FROM streams WHERE session = ? ORDER BY agent_id != '', id",
    session,
  );
  const cue = db.get<Pick<Extent, "cue">>("SELECT cue FROM sessions WHERE key = ?", session)?.cue ?? null;
  db.run(
    "UPDATE runs SET extent = ? WHERE id = (SELECT max(id) FROM runs WHERE session = ?) AND NOT is_summarised",
    JSON.stringify({ cue, streams } satisfies Extent),
    session,
  );
}

/** Of the latest run. Null if the session is deleted meanwhile. */
export async function readDigest(
  db: Database,
  readers: Readers,
  background: Background,
  session: number,
): Promise<Digest | null> {
  const deadline = performance.now() + WAIT_MS;
  const [main, ...others] = db.all<StreamRow>(
    `${STREAM_ROWS} AND session = ? ORDER BY agent_id != '', streams.id`,
    session,
  );
  const subagents: Transcripts["subagents"] = [];
  let isPartial = false;
  for (const { id } of main ? [main, ...others] : []) {
    await background.indexed(id, deadline - performance.now());
    isPartial ||= performance.now() > deadline && !isIndexed(db, id);
    const stream = streamAt(db, id);
    if (stream?.agentId) subagents.push({ id: stream.agentId, state: readers.stateOf(stream) });
    if (stream?.agentId) await nextTurn();
  }
  const stream = main && streamAt(db, main.id);
  if (!stream) return null;
  const surroundings = surroundingsOf(db, session, null, () => verdictOf(db, readers, session).hint);
  const digest = digestOf({ main: readers.stateOf(stream), subagents }, surroundings);
  return isPartial ? { ...digest, ending: null, is_partial: true } : digest;
}

/** Of the session as it stood when the run after this one began. Null if it is deleted meanwhile. */
export async function readEarlierDigest(
  db: Database,
  readers: Readers,
  { session, run, extent }: { session: number; run: number; extent: string },
  signal: AbortSignal,
): Promise<Digest | null> {
  const { cue, streams }: Extent = JSON.parse(extent);
  const read: Transcripts["subagents"] = [];
  for (const { id, lastLine } of streams) {
    const stream = streamAt(db, id);
    if (stream) read.push({ id: stream.agentId, state: await readers.stateAt(stream, lastLine, signal) });
  }
  const [main, ...subagents] = read;
  const [first] = streams;
  if (!main || !first || !streamAt(db, first.id)) return null;
  const signs = {
    reported: null,
    cue: cue && { kind: cue, at: first.cueLine },
    runningSubagents: 0,
    backgroundTasks: 0,
  };
  const surroundings = surroundingsOf(db, session, run, () => judgeActivity(main.state, signs).hint);
  return digestOf({ main: main.state, subagents }, surroundings);
}

function streamAt(db: Database, id: number): StreamRow | undefined {
  return db.get<StreamRow>(`${STREAM_ROWS} AND streams.id = ?`, id);
}

/** Of that run, or else of the latest. `ownHint` is asked if its watcher told nothing that still holds. */
function surroundingsOf(
  db: Database,
  session: number,
  run: number | null,
  ownHint: () => EndingHint | null,
): Surroundings {
  const { cwd, activity, isOpen, isLapsed, endDetail, status, resumedAt } = db.get<Row>(
    `SELECT cwd, activity, is_open AS isOpen, is_lapsed AS isLapsed, end_detail AS endDetail, status,
       iif(runs.id > (SELECT min(id) FROM runs WHERE session = key), started_at, 0) AS resumedAt
     FROM sessions JOIN runs ON session = key WHERE key = ? AND runs.id = coalesce(?, runs.id) ORDER BY runs.id DESC LIMIT 1`,
    session,
    run,
  ) as Row;
  const told: ToldStatus | null = JSON.parse(status ?? "null");
  // A verdict on the open run says nothing of how it ended. Of one that lapsed, it is the last that is known.
  const current = told && Boolean(told.activity) === Boolean(isOpen) ? told : null;
  const verdict = isLapsed ? told : current;
  return {
    cwd: cwd ?? "",
    worktree: current?.worktree ?? null,
    isWorking: Boolean(isOpen) && activity !== "idle",
    hint: verdict ? (verdict.hint ?? null) : ownHint(),
    resumedAt: resumedAt ?? 0,
    isPresumed: endDetail === WATCHER_LOST,
  };
}
