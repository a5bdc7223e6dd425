import { createHash } from "node:crypto";
import type { Ownership } from "../permissions.ts";
import type { Flag, Sql } from "./engine.ts";
import { removeSomeLines } from "./lines.ts";
import { removeSomePassages } from "./passages.ts";
import { removeRevisions } from "./revisions.ts";
import type { SessionRow } from "./sessions.ts";
import { removeSomeTexts } from "./texts.ts";

/** What stays of a deleted session. One that was only too old is not `isFinal`, and is recorded again if it is resumed. */
export interface Tombstone extends Ownership {
  isFinal: Flag;
}

const hashOf = (id: string): Buffer => createHash("sha256").update(id).digest().subarray(0, 16);

/** Hides a session at once. Its rows go in `purgeStep`s, so a huge one holds nobody up and a crash only delays it. */
export async function discardSession(
  sql: Sql,
  { key, id, owner, isPrivate }: SessionRow,
  isFinal: boolean,
): Promise<void> {
  await sql.run("UPDATE sessions SET id = NULL WHERE key = ?", key);
  await sql.run("DELETE FROM deleted WHERE id_hash = ?", hashOf(id));
  await sql.insert("deleted (id_hash, owner, is_private, is_final, is_erased)", [
    [hashOf(id), owner, Boolean(isPrivate), isFinal, !isFinal],
  ]);
}

export function tombstoneOf(sql: Sql, id: string): Promise<Tombstone | undefined> {
  return sql.get(
    `SELECT owner, is_private AS "isPrivate", is_final AS "isFinal" FROM deleted WHERE id_hash = ?`,
    hashOf(id),
  );
}

export async function sessionsSeenBefore(sql: Sql, time: number): Promise<string[]> {
  return (await sql.all<{ id: string }>("SELECT id FROM sessions WHERE id IS NOT NULL AND seen_at < ?", time)).map(
    ({ id }) => id,
  );
}

/** Whether a session that someone deleted may still have traces in the database's files. */
export async function isErasureOwed(sql: Sql): Promise<boolean> {
  return (await sql.get("SELECT 1 FROM deleted WHERE NOT is_erased LIMIT 1")) !== undefined;
}

export async function noteErased(sql: Sql): Promise<void> {
  await sql.run("UPDATE deleted SET is_erased = TRUE WHERE NOT is_erased");
}

export async function nextDiscarded(sql: Sql): Promise<number | undefined> {
  return (await sql.get<{ key: number }>("SELECT key FROM sessions WHERE id IS NULL LIMIT 1"))?.key;
}

/** Deletes a little of a discarded session. */
export async function purgeStep(sql: Sql, session: number): Promise<void> {
  const stream = await sql.get<{ id: number }>("SELECT id FROM streams WHERE session = ? LIMIT 1", session);
  if (stream) return purgeSomeOfStream(sql, stream.id);
  await sql.run("DELETE FROM runs WHERE session = ?", session);
  await sql.run("DELETE FROM marks WHERE session = ?", session);
  await sql.run("DELETE FROM sessions WHERE key = ?", session);
}

async function purgeSomeOfStream(sql: Sql, stream: number): Promise<void> {
  for (const removeSome of [removeSomePassages, removeSomeTexts, removeSomeLines])
    if (await removeSome(sql, stream)) return;
  await removeRevisions(sql, stream);
  await sql.run("DELETE FROM gaps WHERE stream = ?", stream);
  await sql.run("DELETE FROM streams WHERE id = ?", stream);
}
