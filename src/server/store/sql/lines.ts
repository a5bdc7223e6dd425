// A line is either loose, in a row of `lines`, or in a compressed block. No loose line lies within a block's range.
// Lines only ever move from the first to the second, which is what lets a reader do without a transaction.

import { firstWithin } from "../../../base/groups.ts";
import { GAP_START, readGap } from "../../gaps.ts";
import { noteGarbage } from "../../garbage.ts";
import { LIMITS } from "../../limits.ts";
import type { Direction, NewLines, StoredLine, Stream } from "../store.ts";
import { BLOCK_BYTES, compress, decompress, inBlocks } from "./compression.ts";
import type { Sql } from "./engine.ts";
import { saveGap } from "./streams.ts";

/** A longer line stays loose: compressing it would hold up other sessions, and it is often an image anyway. */
const MAX_PACKED_LINE_BYTES = 1024 * 1024;
/** A smaller batch is left loose, until there are more lines to compress it with. */
const MIN_PACKED_BATCH_BYTES = 32 * 1024;
const MAX_CHUNK_LINES = 256;
const PIECE_BYTES = 4 * 1024 * 1024;
const CUT_BYTES = 64 * 1024;

const LOOSE: Record<Direction, string> = {
  after: "number > ? ORDER BY number",
  before: "number < ? ORDER BY number DESC",
};
const PACKED: Record<Direction, string> = { after: "last > ? ORDER BY last", before: "first < ? ORDER BY first DESC" };

interface LineSize {
  number: number;
  bytes: number;
}

interface Block {
  first: number;
  last: number;
}

const lengthOf = ({ body }: StoredLine): number => body.length;

/** Stores the lines above the highest number so far, and resolves to how many those were. */
export async function appendLines(
  sql: Sql,
  stream: Stream,
  { lines, line_numbers, isLast }: NewLines,
): Promise<number> {
  let lastLine = stream.lastLine;
  const added: StoredLine[] = [];
  for (const [index, line] of lines.entries()) {
    const number = line_numbers[index] as number;
    if (number <= lastLine) continue;
    lastLine = number;
    if (line.length === 0) continue;
    const body = typeof line === "string" ? Buffer.from(line) : line;
    added.push({ number, body });
    const gap = body.toString("latin1", 0, GAP_START.length) === GAP_START && readGap(body.toString());
    if (gap) await saveGap(sql, stream.id, number, gap);
  }
  const isPacked = isLast || added.reduce((sum, line) => sum + lengthOf(line), 0) >= MIN_PACKED_BATCH_BYTES;
  for (const some of inBlocks(added, lengthOf)) {
    if (isPacked && some.every((line) => lengthOf(line) <= MAX_PACKED_LINE_BYTES))
      await saveBlock(sql, stream.id, some);
    else
      await sql.insert(
        "lines",
        some.map(({ number, body }) => [stream.id, number, body]),
      );
  }
  if (lastLine > stream.lastLine)
    await sql.run(
      "UPDATE streams SET last_line = ?, line_count = line_count + ? WHERE id = ?",
      lastLine,
      added.length,
      stream.id,
    );
  return added.length;
}

function saveBlock(sql: Sql, stream: number, lines: StoredLine[]): Promise<void> {
  const [first, last] = [lines[0], lines.at(-1)] as [StoredLine, StoredLine];
  return sql.insert("blocks", [[stream, first.number, last.number, lines.length, compress(lines)]]);
}

/** Makes a block of the next loose lines after `line`. Resolves to the last that it has dealt with, or to null if there is none. */
export async function packLines(sql: Sql, stream: number, line: number): Promise<number | null> {
  const sizes = await looseAt(sql, stream, "after", line, BLOCK_BYTES);
  const [first] = sizes;
  if (!first || first.bytes > MAX_PACKED_LINE_BYTES) return first?.number ?? null;
  const lines = await readLoose(sql, stream, upTo(await blockAt(sql, stream, "after", first.number), "after", sizes));
  const last = (lines.at(-1) as StoredLine).number;
  await sql.run("DELETE FROM lines WHERE stream = ? AND number BETWEEN ? AND ?", stream, first.number, last);
  await saveBlock(sql, stream, lines);
  return last;
}

/** Removes a few of a stream's lines. Resolves to false once there are none. */
export async function removeSomeLines(sql: Sql, stream: number): Promise<boolean> {
  const last = (await looseAt(sql, stream, "after", -1, BLOCK_BYTES)).at(-1)?.number;
  const some = "SELECT first FROM blocks WHERE stream = ?1 LIMIT 4";
  const removed = await (last === undefined
    ? sql.run(`DELETE FROM blocks WHERE stream = ?1 AND first IN (${some})`, stream)
    : sql.run("DELETE FROM lines WHERE stream = ? AND number <= ?", stream, last));
  return removed > 0;
}

/** About `maxBytes` of the lines next to `line`, but one at least. Unless `isWhole`, one that is too long to read is cut. */
export async function readChunk(
  sql: Sql,
  stream: number,
  way: Direction,
  line: number,
  maxBytes: number,
  isWhole: boolean = false,
): Promise<StoredLine[]> {
  for (;;) {
    // In this order, a line that moves meanwhile is seen twice, and not never.
    const loose = await looseAt(sql, stream, way, line, maxBytes);
    const block = await blockAt(sql, stream, way, line);
    const sizes = upTo(block, way, loose);
    const [first] = sizes;
    if (!first) return block ? firstWithin(await readBlock(sql, stream, block, way, line), maxBytes, lengthOf) : [];
    if (first.bytes > PIECE_BYTES) {
      const bytes = isWhole || first.bytes <= LIMITS.readLineBytes ? first.bytes : CUT_BYTES;
      return readInPieces(sql, stream, { number: first.number, bytes });
    }
    const lines = await readLoose(sql, stream, sizes);
    if (lines.length === sizes.length) return way === "before" ? lines.reverse() : lines;
  }
}

export async function hasLines(sql: Sql, stream: number, way: Direction, line: number): Promise<boolean> {
  const loose = await sql.get(`SELECT 1 FROM lines WHERE stream = ? AND ${LOOSE[way]} LIMIT 1`, stream, line);
  return (loose ?? (await blockAt(sql, stream, way, line))) !== undefined;
}

async function looseAt(sql: Sql, stream: number, way: Direction, line: number, maxBytes: number): Promise<LineSize[]> {
  const sizes = await sql.all<LineSize>(
    `SELECT number, length(body) AS bytes FROM lines WHERE stream = ? AND ${LOOSE[way]} LIMIT ${MAX_CHUNK_LINES}`,
    stream,
    line,
  );
  return firstWithin(sizes, maxBytes, ({ bytes }) => bytes);
}

function blockAt(sql: Sql, stream: number, way: Direction, line: number): Promise<Block | undefined> {
  return sql.get(`SELECT first, last FROM blocks WHERE stream = ? AND ${PACKED[way]} LIMIT 1`, stream, line);
}

/** The loose lines that come ahead of a block. */
function upTo(block: Block | undefined, way: Direction, sizes: LineSize[]): LineSize[] {
  return sizes.filter(({ number }) => !block || (way === "after" ? number < block.first : number > block.last));
}

async function readLoose(sql: Sql, stream: number, sizes: LineSize[]): Promise<StoredLine[]> {
  const numbers = sizes.map(({ number }) => number);
  const rows = await sql.all<{ number: number; body: Uint8Array }>(
    "SELECT number, body FROM lines WHERE stream = ? AND number BETWEEN ? AND ? ORDER BY number",
    ...[stream, Math.min(...numbers), Math.max(...numbers)],
  );
  return rows.map(({ number, body }) => ({ number, body: Buffer.from(body.buffer, body.byteOffset, body.length) }));
}

async function readBlock(
  sql: Sql,
  stream: number,
  { first }: Block,
  way: Direction,
  line: number,
): Promise<StoredLine[]> {
  const row = await sql.get<{ body: Uint8Array }>(
    "SELECT body FROM blocks WHERE stream = ? AND first = ?",
    stream,
    first,
  );
  const lines = row ? decompress(row.body) : [];
  return way === "after"
    ? lines.filter(({ number }) => number > line)
    : lines.filter(({ number }) => number < line).reverse();
}

/** PostgreSQL sends bytes as hexadecimal text, which on its way takes several times their size. */
async function readInPieces(sql: Sql, stream: number, { number, bytes }: LineSize): Promise<StoredLine[]> {
  const body = Buffer.allocUnsafe(bytes);
  for (let start = 0; start < bytes; start += PIECE_BYTES) {
    const row = await sql.get<{ piece: Uint8Array }>(
      "SELECT substr(body, ?, ?) AS piece FROM lines WHERE stream = ? AND number = ?",
      ...[start + 1, Math.min(PIECE_BYTES, bytes - start), stream, number],
    );
    if (!row) return [];
    body.set(row.piece, start);
  }
  noteGarbage(bytes);
  return [{ number, body }];
}
