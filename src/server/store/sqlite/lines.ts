import type { Database } from "../../../base/database.ts";
import { READER_VERSION } from "../../../conversation/state.ts";
import { readGap } from "../../gaps.ts";
import type { ReceivedBatch } from "../../requests.ts";
import type { Direction, StoredLine, Stream } from "../store.ts";

export function streamRow(db: Database, session: number, agentId: string | null): Stream | undefined {
  const sql = "SELECT id, last_line AS lastLine, revision FROM streams WHERE session = ? AND agent_id = ?";
  return db.get<Stream>(sql, session, agentId ?? "");
}

export function ensureStream(db: Database, session: number, agentId: string | null): Stream {
  const known = streamRow(db, session, agentId);
  if (known) return known;
  const afterLine = streamRow(db, session, null)?.lastLine ?? -1;
  const sql = "INSERT INTO streams (session, agent_id, after_line, reader_version) VALUES (?, ?, ?, ?)";
  db.run(sql, session, agentId ?? "", afterLine, READER_VERSION);
  return streamRow(db, session, agentId) as Stream;
}

export function describeSubagent(db: Database, stream: Stream, agentType: string | null, isStopped: boolean): void {
  const sql = "UPDATE streams SET agent_type = coalesce(?, agent_type), is_stopped = ? WHERE id = ?";
  db.run(sql, agentType, Number(isStopped), stream.id);
}

/** Stores the lines above the highest number so far, and returns how many those were. */
export function appendLines(db: Database, stream: Stream, { lines, line_numbers }: ReceivedBatch): number {
  let lastLine = stream.lastLine;
  let stored = 0;
  for (const [index, line] of lines.entries()) {
    const number = line_numbers[index] as number;
    if (number <= lastLine) continue;
    lastLine = number;
    if (line === "") continue;
    db.run("INSERT INTO lines VALUES (?, ?, ?)", stream.id, number, Buffer.from(line));
    const gap = readGap(line);
    if (gap) db.run("INSERT OR IGNORE INTO gaps VALUES (?, ?, ?, ?)", stream.id, number, gap.cause, gap.bytes);
    stored++;
  }
  if (lastLine > stream.lastLine) {
    db.run("UPDATE streams SET last_line = ?, line_count = line_count + ? WHERE id = ?", lastLine, stored, stream.id);
  }
  return stored;
}

const DIRECTIONS: Record<Direction, string> = {
  after: "number > ? ORDER BY number",
  before: "number < ? ORDER BY number DESC",
};
const MAX_CHUNK_LINES = 128;

export function readChunk(db: Database, stream: number, way: Direction, line: number, maxBytes: number): StoredLine[] {
  const from = `FROM lines WHERE stream = ? AND ${DIRECTIONS[way]} LIMIT ?`;
  let count = 0;
  let total = 0;
  for (const { bytes } of db.all<{ bytes: number }>(
    `SELECT length(body) AS bytes ${from}`,
    stream,
    line,
    MAX_CHUNK_LINES,
  )) {
    total += bytes;
    if (count > 0 && total > maxBytes) break;
    count++;
  }
  return db
    .all<{ number: number; body: Uint8Array }>(`SELECT number, body ${from}`, stream, line, count)
    .map(({ number, body }) => ({ number, body: Buffer.from(body.buffer, body.byteOffset, body.length) }));
}

export function hasLines(db: Database, stream: number, way: Direction, line: number): boolean {
  return db.get(`SELECT 1 FROM lines WHERE stream = ? AND ${DIRECTIONS[way]} LIMIT 1`, stream, line) !== undefined;
}
