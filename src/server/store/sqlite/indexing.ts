import type { Database } from "../../../base/database.ts";
import type { LiveActivity } from "../../../protocol/views.ts";
import type { Reading } from "../../../vendors/format.ts";
import { FORMATS, readLine } from "../../../vendors/formats.ts";
import type { VendorName } from "../../../vendors/names.ts";
import { storable } from "../../requests.ts";
import { activityAfter, activityAfterSubagent } from "../activity.ts";
import type { Passage } from "../passages.ts";
import { passagesOf } from "../passages.ts";
import { TITLE_RANK } from "../store.ts";
import { readChunk } from "./lines.ts";
import { setTitle } from "./sessions.ts";

const STEP_BYTES = 24 * 1024;

interface Progress {
  session: number;
  sessionId: string;
  vendor: VendorName;
  agentId: string;
  title: string | null;
  activity: LiveActivity;
  activityLine: number;
  indexedLine: number;
  lastLine: number;
}

export interface IndexStep {
  sessionId: string;
  /** For the caller to save, in the same transaction. */
  passages: Passage[];
  isDone: boolean;
}

export function unindexedStreams(db: Database): number[] {
  return db.all<{ id: number }>("SELECT id FROM streams WHERE indexed_line < last_line").map(({ id }) => id);
}

/** Reads the next few lines of a stream for their passages, activity and title. Null if its session is deleted. */
export function indexStep(db: Database, stream: number, now: number): IndexStep | null {
  const progress = db.get<Progress>(
    `SELECT session, sessions.id AS sessionId, vendor, agent_id AS agentId, title, activity,
       activity_line AS activityLine, indexed_line AS indexedLine, last_line AS lastLine
     FROM streams JOIN sessions ON key = session WHERE streams.id = ? AND sessions.id NOT NULL`,
    stream,
  );
  if (!progress) return null;
  const readings = readChunk(db, stream, "after", progress.indexedLine, STEP_BYTES).map(({ number, body }) => ({
    line: number,
    ...readLine(FORMATS[progress.vendor], body.toString()),
  }));
  const passages = readings.flatMap(({ line, entries, timestamp }) => {
    const place = { stream, line, timestamp: storable(timestamp ?? new Date(now).toISOString(), 40) };
    return entries.flatMap((entry) => passagesOf(entry, place));
  });
  const indexedLine = readings.at(-1)?.line ?? progress.lastLine;
  db.run("UPDATE streams SET indexed_line = ? WHERE id = ?", indexedLine, stream);
  describeSession(db, progress, readings, passages);
  return { sessionId: progress.sessionId, passages, isDone: indexedLine >= progress.lastLine };
}

function describeSession(
  db: Database,
  progress: Progress,
  readings: (Reading & { line: number })[],
  passages: Passage[],
): void {
  const isMain = progress.agentId === "";
  const activity = readings
    .filter(({ line }) => line > progress.activityLine)
    .reduce(isMain ? activityAfter : activityAfterSubagent, progress.activity);
  if (activity !== progress.activity) {
    db.run("UPDATE sessions SET activity = ?, waiting_for = NULL WHERE key = ?", activity, progress.session);
  }
  const prompt = isMain && progress.title === null && passages.find(({ type }) => type === "user_prompt");
  if (prompt) {
    setTitle(db, progress.session, storable(prompt.content.trim().split("\n", 1)[0] ?? "", 80), TITLE_RANK.guessed);
  }
}
