import type { Database } from "../../../base/database.ts";
import type { Passage } from "../passages.ts";
import { isFileChange } from "../passages.ts";
import { indexable } from "../words.ts";

export type StoredPassage = Passage & { id: number };

export function savePassages(db: Database, passages: readonly Passage[]): void {
  const unindexed = new Map<number, Passage>();
  for (const passage of passages) {
    const { stream, line, key, type, timestamp, content } = passage;
    const earlier =
      key === null
        ? undefined
        : db.get<StoredPassage>("SELECT * FROM passages WHERE stream = ? AND key = ?", stream, key);
    if (earlier?.content === content) continue;
    if (earlier) db.run("DELETE FROM words WHERE rowid = ?", earlier.id);
    const sql = "INSERT OR REPLACE INTO passages VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id";
    const saved = db.get<{ id: number }>(sql, earlier?.id ?? null, stream, line, key, type, timestamp, content);
    if (saved) unindexed.set(saved.id, passage);
  }
  // Last and together, because FTS5 writes out a segment whenever another kind of statement comes between.
  for (const [id, passage] of unindexed) {
    if (!isFileChange(passage)) db.run("INSERT INTO words (rowid, text) VALUES (?, ?)", id, indexable(passage.content));
  }
}

const MERGE_PAGES = 16;

/**
 * Merges a little of the search index, and returns whether there was anything to merge.
 * `everything` begins a merge of the whole index, which drops the last traces of removed passages.
 */
export function mergeStep(db: Database, everything: boolean): boolean {
  const changes = (): number => db.get<{ count: number }>("SELECT total_changes() AS count")?.count ?? 0;
  const before = changes();
  db.exec(`INSERT INTO words (words, rank) VALUES ('merge', ${everything ? -MERGE_PAGES : MERGE_PAGES})`);
  return changes() - before >= 2;
}

export function passagesAfter(db: Database, stream: number, id: number): StoredPassage[] {
  return db.all<StoredPassage>("SELECT * FROM passages WHERE stream = ? AND id > ? ORDER BY id LIMIT 32", stream, id);
}

/** Removes a few of a stream's passages. Returns false once there are none. */
export function removeSomePassages(db: Database, stream: number): boolean {
  const some = passagesAfter(db, stream, 0);
  for (const { id } of some) db.run("DELETE FROM words WHERE rowid = ?", id);
  return db.run("DELETE FROM passages WHERE stream = ? AND id <= ?", stream, some.at(-1)?.id ?? 0) > 0;
}
