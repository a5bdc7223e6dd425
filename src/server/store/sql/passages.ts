import { groupedBy } from "../../../base/groups.ts";
import { type Passage, SEARCH_ONLY } from "../passages.ts";
import { indexable } from "../words.ts";
import type { Sql } from "./engine.ts";
import { isPackable, packTexts, placeText, TEXT_COLUMNS, type TextPlace, Texts } from "./texts.ts";

const PLACE = "coalesce(line, after_line)";
const MIN_PACKED_AT_ONCE = 4;

export type StoredPassage = Passage & TextPlace & { id: number; place: number };

export interface NewPassage extends Passage {
  /** It takes the place of that row, which has its text already. */
  id?: number;
  /** It is a summary after lines that are not indexed yet. If it is new, the indexer adds its words when it comes to it. */
  isAhead?: boolean;
}

const INSERT = `INSERT INTO passages (stream, line, key, type, timestamp, ${TEXT_COLUMNS}, after_line) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`;
const BY_KEY = `SELECT id, ${TEXT_COLUMNS} FROM passages WHERE stream = ? AND key = ?`;

export async function savePassages(sql: Sql, passages: readonly NewPassage[]): Promise<void> {
  const unindexed = new Map<number, string>();
  const replaced: number[] = [];
  const texts = new Texts(sql);
  const packed = await packNew(sql, passages);
  for (const passage of passages) {
    const { stream, line, key, type, timestamp, content } = passage;
    const earlier = key === null ? undefined : await sql.get<StoredPassage>(BY_KEY, stream, key);
    const id = earlier?.id ?? passage.id;
    const text = packed.get(passage) ?? { content, block: null, part: null };
    if (id === undefined) {
      const after = line === null ? await lastLineOf(sql, stream) : null;
      const added = await sql.add(
        INSERT,
        stream,
        line,
        key,
        type,
        timestamp,
        text.content,
        text.block,
        text.part,
        after,
      );
      if (!passage.isAhead) unindexed.set(added, indexable(content));
      continue;
    }
    const isSame = !earlier || (await texts.of(earlier)) === content;
    if (isSame && passage.id === undefined) continue;
    if (passage.id !== undefined && passage.id !== id) await remove(sql, [{ id: passage.id }]);
    if (!unindexed.has(id)) replaced.push(id);
    const query = "UPDATE passages SET line = ?, key = ?, type = ?, timestamp = ? WHERE id = ?";
    if (await sql.run(query, line, key, type, timestamp, id)) unindexed.set(id, indexable(content));
    if (!isSame) await placeText(sql, id, text);
  }
  // Last and together, because FTS5 writes out a segment whenever another kind of statement comes between.
  if (replaced.length > 0) await sql.dialect.removeWords(sql, replaced);
  if (unindexed.size > 0) await sql.dialect.addWords(sql, unindexed);
}

async function lastLineOf(sql: Sql, stream: number): Promise<number | null> {
  return (await sql.get<{ line: number }>("SELECT last_line AS line FROM streams WHERE id = ?", stream))?.line ?? null;
}

/** A backlog's texts are compressed at once. Those of a live session come a few at a time, and are left to the packer. */
async function packNew(sql: Sql, passages: readonly NewPassage[]): Promise<Map<NewPassage, TextPlace>> {
  const packed = new Map<NewPassage, TextPlace>();
  const fresh = passages.filter((passage) => passage.id === undefined && isPackable(passage));
  for (const [stream, own] of groupedBy(fresh, (passage) => passage.stream))
    if (own.length >= MIN_PACKED_AT_ONCE) for (const entry of await packTexts(sql, stream, own)) packed.set(...entry);
  return packed;
}

/** What the recap has, in order: not what was rewound, nor what is only there to be found. */
export async function recapAfter(
  sql: Sql,
  stream: number,
  { place, id }: Pick<StoredPassage, "place" | "id">,
): Promise<StoredPassage[]> {
  const rows = await sql.all<StoredPassage>(
    `SELECT *, ${PLACE} AS place FROM passages WHERE stream = ?1 AND ${PLACE} >= ?2 AND (${PLACE} > ?2 OR id > ?3)
       AND type NOT IN ('${SEARCH_ONLY.join("', '")}') AND NOT EXISTS (SELECT 1 FROM undone WHERE stream = ?1 AND line BETWEEN first AND last)
     ORDER BY ${PLACE}, id LIMIT 32`,
    ...[stream, place, id],
  );
  return new Texts(sql).fill(rows);
}

/** Removes a few of a stream's passages. Resolves to false once there are none. */
export async function removeSomePassages(sql: Sql, stream: number): Promise<boolean> {
  return remove(sql, await sql.all("SELECT id FROM passages WHERE stream = ? LIMIT 128", stream));
}

export async function removeKeyedPassage(sql: Sql, stream: number, key: string): Promise<void> {
  await remove(sql, await sql.all("SELECT id FROM passages WHERE stream = ? AND key = ?", stream, key));
}

/**
 * The passages to save so that these are all that some lines have. One that is stored already keeps its row and its
 * time, so a stream can be searched while it is read again. Summaries are saved again too, for their words.
 */
export async function inPlaceOfStored(
  sql: Sql,
  stream: number,
  first: number,
  last: number,
  passages: Passage[],
): Promise<NewPassage[]> {
  const rows = await sql.all<StoredPassage>(
    `SELECT * FROM passages WHERE stream = ? AND ${PLACE} BETWEEN ? AND ?`,
    stream,
    first,
    last,
  );
  if (rows.length === 0) return passages;
  const stored = await new Texts(sql).fill(rows);
  const unmatched = new Set(stored.filter(({ line }) => line !== null));
  const placed = passages.map((passage) => {
    const same = [...unmatched].find(
      ({ line, type, content }) => line === passage.line && type === passage.type && content === passage.content,
    );
    return same && unmatched.delete(same) ? { ...passage, id: same.id, timestamp: same.timestamp } : passage;
  });
  await remove(sql, [...unmatched]);
  return [...placed, ...stored.filter(({ line }) => line === null)];
}

async function remove(sql: Sql, passages: { id: number }[]): Promise<boolean> {
  const ids = passages.map(({ id }) => id);
  if (ids.length === 0) return false;
  await sql.dialect.removeWords(sql, ids);
  await sql.run(`DELETE FROM passages WHERE id ${sql.dialect.isAmong}`, ids);
  return true;
}
