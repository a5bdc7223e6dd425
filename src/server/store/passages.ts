import type { Database } from "../../config/database.ts";
import type { RecapItem } from "../../protocol/views.ts";

export interface Passage {
  stream: number;
  line: number | null;
  /** A later passage with the same key replaces this one. */
  key: string | null;
  type: RecapItem["type"];
  timestamp: string;
  /** For `write` and `edit`, the file's path. */
  content: string;
}

export type StoredPassage = Passage & { id: number };

const UNSPACED_SCRIPTS = /[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]/g;

/**
 * Scripts that put no spaces between words are indexed by character, and searched as phrases.
 * Removing a passage needs exactly the text that was indexed, so a change here needs a migration.
 */
export function indexable(text: string): string {
  return text.replace(UNSPACED_SCRIPTS, " $& ");
}

export const isFileChange = ({ type }: Pick<Passage, "type">): boolean => type === "write" || type === "edit";

export function savePassages(db: Database, passages: readonly Passage[]): void {
  const unindexed = new Map<number, Passage>();
  for (const passage of passages) {
    const { stream, line, key, type, timestamp, content } = passage;
    const earlier =
      key === null
        ? undefined
        : db.get<StoredPassage>("SELECT * FROM passages WHERE stream = ? AND key = ?", stream, key);
    if (earlier?.content === content) continue;
    if (earlier && !unindexed.has(earlier.id)) unindex(db, earlier);
    const sql = "INSERT OR REPLACE INTO passages VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id";
    const saved = db.get<{ id: number }>(sql, earlier?.id ?? null, stream, line, key, type, timestamp, content);
    if (saved) unindexed.set(saved.id, passage);
  }
  // Last and together, because FTS5 writes out a segment whenever another kind of statement comes between.
  for (const [id, passage] of unindexed) {
    if (!isFileChange(passage)) db.run("INSERT INTO words (rowid, text) VALUES (?, ?)", id, indexable(passage.content));
  }
}

function unindex(db: Database, passage: StoredPassage): void {
  if (isFileChange(passage)) return;
  db.run("INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)", passage.id, indexable(passage.content));
}

export function passagesAfter(db: Database, stream: number, id: number): StoredPassage[] {
  return db.all<StoredPassage>("SELECT * FROM passages WHERE stream = ? AND id > ? ORDER BY id LIMIT 32", stream, id);
}

/** Removes a few of a stream's passages. Returns false once there are none. */
export function removeSomePassages(db: Database, stream: number): boolean {
  const some = passagesAfter(db, stream, 0);
  for (const passage of some) unindex(db, passage);
  return db.run("DELETE FROM passages WHERE stream = ? AND id <= ?", stream, some.at(-1)?.id ?? 0) > 0;
}
