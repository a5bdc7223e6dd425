import { Reader } from "../../../conversation/reader.ts";
import { type Conversation, emptyConversation, READER_VERSION } from "../../../conversation/state.ts";
import { formatOf } from "../../../vendors/formats.ts";
import { BLOCK_BYTES } from "./compression.ts";
import type { Sql } from "./engine.ts";
import { readChunk } from "./lines.ts";

const MAX_IN_MEMORY = 2048;
/** An end is followed by a status and a summary, and each has the reader asked again. */
const MAX_RETIRED = 32;
/** A state is as large as many lines, so it is saved only now and then, and the lines since are read again. */
const SAVE_EVERY_BYTES = 512 * 1024;
const SAVE_AFTER_REPLAYING_BYTES = 64 * 1024;
/** A reader that is further behind than this starts from the saved state. */
const NEAR_LINES = 500;

export interface StreamRow {
  id: number;
  session: number;
  sessionId: string;
  vendor: string;
  agentId: string;
  /** Its last line when the session's last cue came. */
  cueLine: number;
  readerVersion: number;
  indexedLine: number;
  lastLine: number;
}

export const STREAM_ROWS = `SELECT streams.id, session, sessions.id AS "sessionId", vendor, agent_id AS "agentId",
    activity_line AS "cueLine", reader_version AS "readerVersion", indexed_line AS "indexedLine", last_line AS "lastLine"
  FROM streams JOIN sessions ON key = session WHERE sessions.id IS NOT NULL`;

export function streamAt(sql: Sql, id: number): Promise<StreamRow | undefined> {
  return sql.get(`${STREAM_ROWS} AND streams.id = ?`, id);
}

export interface OpenReader {
  reader: Reader;
  vendor: string;
  /** The last line that it has read. */
  line: number;
  /** How much more it may read before its state is saved. */
  bytesToSave: number;
}

/** Each stream's reader, as far as the stream is indexed. A state depends on the lines alone, so another process may have gone on. */
export class Readers {
  /** The least recently used first. */
  private readonly open = new Map<number, OpenReader>();
  private readonly retired = new Set<number>();

  /** At its indexed line exactly. One that is ahead was part of a transaction that failed. */
  of(sql: Sql, stream: StreamRow): Promise<OpenReader> {
    if ((this.open.get(stream.id)?.line ?? -1) > stream.indexedLine) this.forget(stream.id);
    return this.reaching(sql, stream);
  }

  async stateOf(sql: Sql, stream: StreamRow): Promise<Conversation> {
    return stream.readerVersion === READER_VERSION
      ? (await this.reaching(sql, stream)).reader.state
      : emptyConversation();
  }

  /** As it was at an earlier line. That may take reading from the first, so it calls `pause` now and then. */
  async stateAt(sql: Sql, stream: StreamRow, line: number, pause: () => Promise<void>): Promise<Conversation> {
    const open = await savedBy(sql, stream, stream.readerVersion === READER_VERSION ? line : -1);
    while (open.line < line) {
      await readOn(sql, stream.id, open, line, BLOCK_BYTES);
      await pause();
    }
    return open.reader.state;
  }

  async saveIfDue(sql: Sql, stream: number, open: OpenReader): Promise<void> {
    if (open.bytesToSave > 0) return;
    open.bytesToSave = SAVE_EVERY_BYTES;
    await sql.run(
      "INSERT INTO readings VALUES (?, ?, ?) ON CONFLICT (stream) DO UPDATE SET line = excluded.line, state = excluded.state",
      ...[stream, open.line, JSON.stringify(open.reader.state)],
    );
  }

  /** These will get no more lines, so only the latest few are kept. */
  retire(streams: number[]): void {
    for (const stream of streams) this.retired.add(stream);
    for (const oldest of this.retired) {
      if (this.retired.size <= MAX_RETIRED) break;
      this.retired.delete(oldest);
      this.forget(oldest);
    }
  }

  forget(stream: number): void {
    this.open.delete(stream);
  }

  private async reaching(sql: Sql, stream: StreamRow): Promise<OpenReader> {
    const { id, vendor, indexedLine } = stream;
    const known = this.open.get(id);
    const isNear = known?.vendor === vendor && indexedLine - known.line <= NEAR_LINES;
    const open = isNear ? known : await savedBy(sql, stream, indexedLine);
    while (open.line < indexedLine) await readOn(sql, id, open, indexedLine, SAVE_EVERY_BYTES);
    if (!isNear && open.bytesToSave < SAVE_EVERY_BYTES - SAVE_AFTER_REPLAYING_BYTES) open.bytesToSave = 0;
    this.open.delete(id);
    this.open.set(id, open);
    for (const oldest of this.open.keys()) {
      if (this.open.size <= MAX_IN_MEMORY) break;
      this.open.delete(oldest);
    }
    return open;
  }
}

/** The saved reader if it is not beyond `line`, else a new one. */
async function savedBy(sql: Sql, { id, vendor, sessionId, agentId }: StreamRow, line: number): Promise<OpenReader> {
  const saved = await sql.get<{ line: number; state: string }>(
    "SELECT line, state FROM readings WHERE stream = ? AND line <= ?",
    id,
    line,
  );
  const reader = new Reader(formatOf(vendor), agentId ? "" : sessionId, saved && JSON.parse(saved.state));
  return { reader, vendor, line: saved?.line ?? -1, bytesToSave: SAVE_EVERY_BYTES };
}

async function readOn(sql: Sql, stream: number, open: OpenReader, upTo: number, maxBytes: number): Promise<void> {
  const lines = (await readChunk(sql, stream, "after", open.line, maxBytes)).filter(({ number }) => number <= upTo);
  // Another request may have taken it further meanwhile.
  for (const { number, body } of lines.filter((line) => line.number > open.line)) {
    open.reader.read(body.toString(), number);
    open.bytesToSave -= body.length;
  }
  open.line = Math.max(open.line, lines.at(-1)?.number ?? upTo);
}
