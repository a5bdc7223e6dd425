import type { Database } from "../../base/database.ts";
import type { Identity } from "../../process/identity.ts";
import { holds } from "../model/holders.ts";
import { isImported } from "../model/import.ts";
import type { ManagedSession } from "../model/managed/session.ts";
import { isManaged } from "../model/managed/session.ts";
import type { Session } from "../model/record.ts";
import { isLive } from "../model/record.ts";
import { type SessionEvent, transition } from "../model/transition.ts";
import { dropContent, enqueue } from "./outbox.ts";
import { unregisterWatcher } from "./ownership.ts";
import { ensureIndexes, LAST_ACTIVE } from "./state-db.ts";

/** Commits a transition together with what it owes, and returns the record as it is then. */
export function apply(db: Database, id: string, event: SessionEvent): Session | null {
  return db.transaction(() => {
    const before = getSession(db, id);
    const step = transition(before, event);
    if (!step) return before;
    const { session, owed } = step;
    putSession(db, session, id);
    for (const entry of owed) enqueue(db, id, entry);
    if (session.excluded && !before?.excluded) dropContent(db, id);
    // A watcher is gone soon after its agent, so a new run gets a new one. A supervisor outlives its agents.
    if (before && session.run.number > before.run.number && !session.managed) unregisterWatcher(db, id);
    return session;
  });
}

/** For a record that is copied. One that changes goes through `apply`. */
export function putSession(db: Database, session: Session, id: string = session.id): void {
  db.run(
    "INSERT OR REPLACE INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?)",
    id,
    session.rev,
    Number(session.listed),
    Number(isLive(session)),
    session.managed?.key ?? null,
    // `ls` shows the latest to change, and an import must not push those out.
    session.listed && isImported(session) ? (session.run.end?.endedAt ?? 0) : Date.now(),
    JSON.stringify(session),
  );
}

/** `where` is SQL written in this file; values go in `values`. */
function selectSessions(db: Database, where: string, ...values: (string | number)[]): Session[] {
  // As one text, because thousands of rows are slow to turn into objects.
  const row = db.get<{ records: string | null }>(
    `SELECT group_concat(record) AS records FROM sessions WHERE ${where}`,
    ...values,
  );
  return row?.records ? (JSON.parse(`[${row.records}]`) as Session[]) : [];
}

export function getSession(db: Database, id: string): Session | null {
  return selectSessions(db, "id = ?", id)[0] ?? null;
}

/** The record, read and parsed only if it has changed since `known`. */
export function refreshSession(db: Database, known: Session): Session {
  return selectSessions(db, "id = ? AND rev <> ?", known.id, known.rev)[0] ?? known;
}

export function liveSessions(db: Database): Session[] {
  return selectSessions(db, "live");
}

/** The conversations that a process has open. */
export function sessionsHeldBy(db: Database, process: Identity): Session[] {
  return liveSessions(db).filter(({ run, loneSubagent }) => !run.end && !loneSubagent && holds(run, process));
}

export function listedSessions(db: Database): Session[] {
  return selectSessions(db, "listed");
}

/** The listed sessions that have this name, or whose id or provisional id may begin so, and perhaps a few more. */
export function listedSessionsLike(db: Database, name: string, idPrefix: string): Session[] {
  ensureIndexes(db);
  const ids = `SELECT id FROM sessions WHERE record ->> 'name' = ?1 UNION ALL SELECT id FROM sessions WHERE id LIKE ?2
    UNION ALL SELECT id FROM sessions WHERE managed_key IS NOT NULL AND managed_key LIKE ?2`;
  return selectSessions(db, `id IN (${ids}) AND +listed`, name, `${idPrefix}%`);
}

/** The listed sessions that have crossed the threshold, the latest first. They are read as they are asked for. */
export function* latestSessions(db: Database): Generator<Session> {
  const sql = `SELECT id FROM sessions WHERE listed = 1 ORDER BY ${LAST_ACTIVE} DESC LIMIT ? OFFSET ?`;
  for (let [offset, limit] = [0, 16]; ; offset += limit, limit *= 4) {
    const ids = db.all<{ id: string }>(sql, limit, offset);
    for (const session of ids.map(({ id }) => getSession(db, id))) if (session?.crossed) yield session;
    if (ids.length < limit) return;
  }
}

export function sessionsStartingWith(db: Database, prefix: string): Session[] {
  return selectSessions(db, "id GLOB ?", `${prefix}*`);
}

/** Those that left the list by themselves, when their one prompt was answered. */
export function pastOneShots(db: Database): Session[] {
  return selectSessions(
    db,
    "listed = 0 AND record ->> 'oneShot' AND NOT record ->> 'excluded' AND 'deleted:' || id NOT IN (SELECT name FROM facts)",
  );
}

/** The listed sessions that are live, managed or owe something, and the latest few of the rest. */
export function currentSessions(db: Database, latest: number): Session[] {
  ensureIndexes(db);
  const current = `SELECT id FROM sessions WHERE live UNION ALL SELECT id FROM sessions WHERE managed_key IS NOT NULL
    UNION ALL SELECT session_id FROM outbox`;
  const others = `SELECT id FROM sessions WHERE listed = 1 AND id NOT IN (${current}) ORDER BY updated_at DESC LIMIT ?`;
  return selectSessions(db, `+listed AND id IN (${current} UNION ALL SELECT * FROM (${others}))`, latest);
}

/** In order. */
export function listedIds(db: Database): string[] {
  const row = db.get<{ ids: string | null }>("SELECT group_concat(id) AS ids FROM sessions WHERE listed = 1");
  return row?.ids?.split(",").sort() ?? [];
}

/** The record of whichever conversation the session is in now. */
export function managedByKey(db: Database, key: string): ManagedSession | null {
  return selectSessions(db, "managed_key = ?", key).find(isManaged) ?? null;
}

/** Listed or not: those with anything in the outbox, set aside or not, and those whose delivery is failing. */
export function sessionsBehindOnDelivery(db: Database): Session[] {
  return selectSessions(db, "id IN (SELECT session_id FROM outbox UNION SELECT session_id FROM troubles)");
}

/** Listed or not: those that are live, or have anything in the outbox. */
export function unfinishedSessions(db: Database): Session[] {
  return selectSessions(db, "live OR id IN (SELECT session_id FROM outbox)");
}

/** Listed or not: those whose latest run began under that `lastword exec`. */
export function idsUnderExec(db: Database, exec: string): string[] {
  return db.all<{ id: string }>("SELECT id FROM sessions WHERE record ->> '$.run.exec' = ?", exec).map(({ id }) => id);
}
