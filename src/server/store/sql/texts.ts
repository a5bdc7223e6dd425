// A passage's text is in its own row, or is a `part` of a compressed `block` of its stream's, with `content` empty.

import type { Passage } from "../passages.ts";
import { indexable } from "../words.ts";
import { compress, decompress, inBlocks } from "./compression.ts";
import type { Sql } from "./engine.ts";

/** Less would not come out smaller. */
const MIN_CHARS = 1024;
const MAX_ROWS = 1000;
/** Paths are searched with SQL. */
const FILE_TYPES = ["read", "write", "edit"];

export interface TextPlace {
  content: string;
  block: number | null;
  part: number | null;
}

export const TEXT_COLUMNS = "content, block, part";

/** A summary has no line, and is replaced too often. */
export const isPackable = ({ line, type }: Pick<Passage, "line" | "type">): boolean =>
  line !== null && !FILE_TYPES.includes(type);

/** Reads texts, and decompresses a block once for those that follow each other in it. */
export class Texts {
  private latest: { block: number; parts: Buffer[] } | null = null;

  constructor(private readonly sql: Sql) {}

  /** Empty if its session has been deleted meanwhile. */
  async of({ content, block, part }: TextPlace): Promise<string> {
    if (block === null || part === null) return content;
    if (this.latest?.block !== block) {
      const row = await this.sql.get<{ body: Uint8Array }>("SELECT body FROM texts WHERE id = ?", block);
      this.latest = { block, parts: row ? decompress(row.body).map(({ body }) => body) : [] };
    }
    return this.latest.parts[part]?.toString() ?? "";
  }

  async fill<Row extends TextPlace>(rows: Row[]): Promise<Row[]> {
    const filled: Row[] = [];
    for (const row of rows) filled.push({ ...row, content: await this.of(row) });
    return filled;
  }
}

/** Compresses these texts of one stream if there are enough, and resolves to where each then is. */
export async function packTexts<Item extends { content: string }>(
  sql: Sql,
  stream: number,
  items: Item[],
): Promise<Map<Item, TextPlace>> {
  const places = new Map<Item, TextPlace>();
  if (items.reduce((sum, { content }) => sum + content.length, 0) < MIN_CHARS) return places;
  for (const some of inBlocks(items, ({ content }) => content.length)) {
    const body = compress(some.map(({ content }, number) => ({ number, body: Buffer.from(content) })));
    const id = await sql.add("INSERT INTO texts (stream, body) VALUES (?, ?)", stream, body);
    for (const [part, item] of some.entries()) places.set(item, { content: "", block: id, part });
  }
  return places;
}

/** Those that were saved one by one, of the lines after `after` up to `last`. */
export async function packStoredTexts(sql: Sql, stream: number, after: number, last: number): Promise<void> {
  const rows = await sql.all<Passage & { id: number }>(
    `SELECT id, line, type, content FROM passages
     WHERE stream = ? AND coalesce(line, after_line) BETWEEN ? AND ? AND block IS NULL LIMIT ${MAX_ROWS}`,
    ...[stream, after + 1, last],
  );
  for (const [{ id }, place] of await packTexts(sql, stream, rows.filter(isPackable))) await placeText(sql, id, place);
}

export async function placeText(sql: Sql, passage: number, { content, block, part }: TextPlace): Promise<void> {
  await sql.run("UPDATE passages SET content = ?, block = ?, part = ? WHERE id = ?", content, block, part, passage);
}

/** Gives the search index these passages, which are stored already. */
export async function indexStored(sql: Sql, passages: number[]): Promise<void> {
  const query = `SELECT id, ${TEXT_COLUMNS} FROM passages WHERE id ${sql.dialect.isAmong} ORDER BY id`;
  const rows = await new Texts(sql).fill(await sql.all<TextPlace & { id: number }>(query, passages));
  await sql.dialect.addWords(sql, new Map(rows.map(({ id, content }) => [id, indexable(content)])));
}

/** Resolves to false once the stream has none. */
export async function removeSomeTexts(sql: Sql, stream: number): Promise<boolean> {
  return (await sql.run("DELETE FROM texts WHERE id IN (SELECT id FROM texts WHERE stream = ? LIMIT 8)", stream)) > 0;
}
