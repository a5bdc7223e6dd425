import { type ReadLine, titleOf } from "../../../conversation/reader.ts";
import { READER_VERSION } from "../../../conversation/state.ts";
import { storable } from "../../requests.ts";
import { type Passage, passagesOf } from "../passages.ts";
import { TITLE_RANK } from "../store.ts";
import { requestName } from "../usage.ts";
import { BLOCK_BYTES } from "./compression.ts";
import { saveEnding } from "./digest.ts";
import type { Sql } from "./engine.ts";
import { readChunk } from "./lines.ts";
import { inPlaceOfStored, type NewPassage } from "./passages.ts";
import { type OpenReader, type Readers, type StreamRow, streamAt } from "./readers.ts";
import { removeRevisions, saveRevisions } from "./revisions.ts";
import { setTitle } from "./sessions.ts";
import { refreshActivity } from "./status.ts";
import { type Report, saveReports } from "./usage.ts";

/** As in the index `streams_behind`. */
const IS_BEHIND = "(indexed_line < last_line OR is_stale)";
const NAMED = `SELECT streams.id, sessions.id AS "sessionId", indexed_line AS "indexedLine", last_line AS "lastLine"
  FROM streams CROSS JOIN sessions WHERE key = session AND sessions.id IS NOT NULL`;

export type Backlog = Pick<StreamRow, "id" | "sessionId" | "indexedLine" | "lastLine">;

export interface IndexStep {
  /** For the caller to save, in the same transaction. */
  passages: NewPassage[];
  isDone: boolean;
}

export function unindexedStreams(sql: Sql): Promise<Backlog[]> {
  return sql.all(`${NAMED} AND ${IS_BEHIND} AND reader_version = ?`, READER_VERSION);
}

/** The latest stream below `before` that another version of the reader has read. */
export function outdatedStream(sql: Sql, before: number): Promise<Backlog | undefined> {
  return sql.get(
    `${NAMED} AND streams.id < ? AND reader_version != ? ORDER BY streams.id DESC LIMIT 1`,
    before,
    READER_VERSION,
  );
}

/** Undefined if it is indexed, or deleted. */
export function backlogOf(sql: Sql, stream: number): Promise<Backlog | undefined> {
  return sql.get(`${NAMED} AND streams.id = ? AND (${IS_BEHIND} OR reader_version != ?)`, stream, READER_VERSION);
}

/** Reads the next few lines of a stream for their passages, usage, activity and title. Null if its session is deleted. */
export async function indexStep(sql: Sql, readers: Readers, id: number, now: number): Promise<IndexStep | null> {
  const stream = await streamAt(sql, id);
  if (!stream) return null;
  const { session, agentId, lastLine } = stream;
  if (stream.readerVersion !== READER_VERSION) {
    await startAgain(sql, readers, id);
    return { passages: [], isDone: false };
  }
  const open = await readers.of(sql, stream);
  const { state } = open.reader;
  const titleBefore = [state.givenTitle, state.turns[0], state.turns[1]];
  const passages = open.line < lastLine ? await readLines(sql, stream, open, now) : [];
  const isDone = open.line >= lastLine;
  await sql.run("UPDATE streams SET indexed_line = ?, is_stale = FALSE WHERE id = ?", open.line, id);
  await readers.saveIfDue(sql, id, open);
  const isRetitled = [state.givenTitle, state.turns[0], state.turns[1]].some(
    (part, index) => part !== titleBefore[index],
  );
  if (agentId === "" && isRetitled)
    await setTitle(sql, session, storable(titleOf(state)?.text ?? "", 200), TITLE_RANK.guessed);
  if (isDone && (await refreshActivity(sql, readers, session, now))) {
    const isLast = !(await sql.get(`SELECT 1 FROM streams WHERE session = ? AND ${IS_BEHIND} LIMIT 1`, session));
    if (isLast) await saveEnding(sql, readers, session);
    if (isLast) readers.retire(await streamsIfEnded(sql, session));
  }
  return { passages, isDone };
}

async function streamsIfEnded(sql: Sql, session: number): Promise<number[]> {
  const query =
    "SELECT id FROM streams WHERE session = ?1 AND NOT EXISTS (SELECT 1 FROM runs WHERE session = ?1 AND is_open)";
  return (await sql.all<{ id: number }>(query, session)).map(({ id }) => id);
}

async function readLines(
  sql: Sql,
  { id, indexedLine, lastLine }: StreamRow,
  open: OpenReader,
  now: number,
): Promise<NewPassage[]> {
  const lines = await readChunk(sql, id, "after", indexedLine, BLOCK_BYTES);
  const { state } = open.reader;
  const byLine = new Map<number, Passage[]>();
  const reports: Report[] = [];
  const revising = new Map<number, ReadLine>();
  // From here on the reader is ahead of what is committed. Nothing waits until it has read all, because others look at it.
  open.line = lines.at(-1)?.number ?? lastLine;
  for (const { number, body } of lines) {
    const calls = [...state.calls];
    const read = open.reader.read(body.toString(), number);
    const time = Date.parse(read.timestamp ?? "") || state.time || now;
    const timestamp = new Date(time).toISOString();
    for (const { at, entries } of read.revised)
      byLine.set(at, passagesOf({ entries, changes: [] }, { stream: id, line: at, timestamp }));
    byLine.set(number, passagesOf(read, { stream: id, line: number, timestamp }, calls));
    for (const spent of read.spent) reports.push({ ...spent, key: requestName(spent, state, id, number), time });
    if (read.isRevised || read.revised.length + read.undone.length > 0) revising.set(number, read);
    open.bytesToSave -= body.length;
  }
  await saveReports(sql, id, reports);
  for (const [line, read] of revising) await saveRevisions(sql, id, line, read);
  const earlier: NewPassage[] = [];
  for (const [line, passages] of byLine)
    if (line <= indexedLine) earlier.push(...(await inPlaceOfStored(sql, id, line, line, passages)));
  const latest = [...byLine].flatMap(([line, passages]) => (line > indexedLine ? passages : []));
  return [...earlier, ...(await inPlaceOfStored(sql, id, indexedLine < 0 ? -1 : indexedLine + 1, open.line, latest))];
}

/** Drops what another version of the reader made of a stream. Its passages are replaced as it is read. */
async function startAgain(sql: Sql, readers: Readers, stream: number): Promise<void> {
  await removeRevisions(sql, stream);
  readers.forget(stream);
  await sql.run(
    "UPDATE streams SET indexed_line = -1, revision = revision + 1, reader_version = ? WHERE id = ?",
    READER_VERSION,
    stream,
  );
}
