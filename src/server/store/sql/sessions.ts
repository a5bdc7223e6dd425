import { READER_VERSION } from "../../../conversation/state.ts";
import { DEFAULT_VENDOR } from "../../../vendors/names.ts";
import type { RepositoryFacts } from "../../requests.ts";
import { DEFAULT_LEASE_MS } from "../lease-rules.ts";
import type { Ownership } from "../permissions.ts";
import { identifyRepository } from "../repositories.ts";
import type { TitleRank } from "../store.ts";
import type { Sql } from "./engine.ts";
import { ensureStream } from "./streams.ts";

export interface SessionRow extends Ownership {
  key: number;
  id: string;
  vendor: string;
  seenAt: number;
}

export interface SessionFacts {
  vendor?: string | null;
  cwd?: string | null;
  workspace_root?: string | null;
  model?: string | null;
  repository?: RepositoryFacts | null;
  user?: string | null;
  machine?: string | null;
}

export function sessionRow(sql: Sql, id: string): Promise<SessionRow | undefined> {
  return sql.get(
    `SELECT key, id, vendor, owner, is_private AS "isPrivate", seen_at AS "seenAt" FROM sessions WHERE id = ?`,
    id,
  );
}

/** With an open run and a main stream. */
export async function createSession(
  sql: Sql,
  { id, owner, isPrivate, vendor }: Ownership & { id: string; vendor?: string | null },
  now: number,
): Promise<SessionRow> {
  await sql.insert("sessions (id, owner, is_private, vendor, seen_at)", [
    [id, owner, Boolean(isPrivate), vendor ?? DEFAULT_VENDOR, now],
  ]);
  const session = (await sessionRow(sql, id)) as SessionRow;
  await openRun(sql, session.key, now);
  await sql.insert("streams (session, agent_id, reader_version)", [[session.key, "", READER_VERSION]]);
  return session;
}

export function openRun(sql: Sql, session: number, now: number): Promise<void> {
  return sql.insert("runs (session, opened_at, heard_at, lease_ms, expires_at)", [
    [session, now, now, DEFAULT_LEASE_MS, now + DEFAULT_LEASE_MS],
  ]);
}

export async function noteFacts(sql: Sql, session: number, facts: SessionFacts): Promise<void> {
  const { vendor, cwd, model, machine, repository } = facts;
  // A login name only stands in for git's.
  await sql.run(
    `UPDATE sessions SET vendor = coalesce(?, vendor), cwd = coalesce(?, cwd), model = coalesce(?, model),
       machine = coalesce(?, machine), branch = coalesce(?, branch), "user" = coalesce(?, "user", ?) WHERE key = ?`,
    ...[vendor, cwd, model, machine, repository?.branch, repository?.user_name, facts.user].map(
      (value) => value || null,
    ),
    session,
  );
  const identity = repository && identifyRepository(repository, facts.workspace_root);
  if (!identity?.name) return;
  // A name that comes without a key keeps the old key only if it is the old name.
  await sql.run(
    `UPDATE sessions SET repository = ?1, repository_key = coalesce(?2, CASE WHEN repository = ?1 THEN repository_key END)
     WHERE key = ?3`,
    identity.name,
    identity.key,
    session,
  );
}

export async function noteSeen(sql: Sql, session: number, now: number): Promise<void> {
  await sql.run("UPDATE sessions SET seen_at = ? WHERE key = ?", now, session);
}

export async function setTitle(sql: Sql, session: number, title: string, rank: TitleRank): Promise<void> {
  if (title.trim() === "") return;
  await sql.run(
    "UPDATE sessions SET title = ?2, title_rank = ?3 WHERE key = ?1 AND title_rank <= ?3",
    session,
    title,
    rank,
  );
}

/** Has the indexer work out its ending again, although no line has come. */
export async function markStale(sql: Sql, session: number): Promise<number> {
  const { id } = await ensureStream(sql, session, null);
  await sql.run("UPDATE streams SET is_stale = TRUE WHERE id = ? AND NOT is_stale", id);
  return id;
}
