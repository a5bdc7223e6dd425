import { join } from "node:path";
import { Database, type SqlValue } from "../../base/database.ts";
import { attempt } from "../../base/errors.ts";
import { ensureFolder } from "../../base/home.ts";
import { BOOTS_TABLE } from "./boots.ts";

const FORMAT_1 = `
  CREATE TABLE sessions (
    id TEXT PRIMARY KEY, rev INTEGER NOT NULL, listed INTEGER NOT NULL, live INTEGER NOT NULL,
    managed_key TEXT, updated_at INTEGER NOT NULL, record TEXT NOT NULL);
  CREATE INDEX live_sessions ON sessions (id) WHERE live;
  CREATE INDEX managed_sessions ON sessions (managed_key) WHERE managed_key IS NOT NULL;
  CREATE TABLE outbox (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT NULL, run INTEGER NOT NULL, kind TEXT NOT NULL,
    event TEXT NOT NULL, queued_at INTEGER NOT NULL, strikes INTEGER NOT NULL DEFAULT 0, refusal TEXT);
  CREATE INDEX outbox_by_session ON outbox (session_id, seq);
  CREATE TABLE streams (
    session_id TEXT, agent_id TEXT, checkpoint TEXT NOT NULL, saved_at INTEGER NOT NULL,
    PRIMARY KEY (session_id, agent_id)) WITHOUT ROWID;
  CREATE TABLE gaps (
    session_id TEXT, agent_id TEXT, line INTEGER, cause TEXT, bytes INTEGER NOT NULL,
    PRIMARY KEY (session_id, agent_id, line, cause)) WITHOUT ROWID;
  CREATE TABLE watchers (session_id TEXT PRIMARY KEY, process TEXT NOT NULL, reserved INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TABLE claims (
    session_id TEXT PRIMARY KEY, process TEXT, epoch INTEGER NOT NULL, renewed_at INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TABLE troubles (session_id TEXT PRIMARY KEY, trouble TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE summary_jobs (
    session_id TEXT, run INTEGER, event TEXT NOT NULL, attempts INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (session_id, run));
  CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
  ${BOOTS_TABLE}`;

export const LAST_ACTIVE = "coalesce(record ->> '$.run.end.endedAt', record ->> '$.run.lastSeenAt')";

/** They are no part of the format: an older lastword keeps them up without knowing of them, and every query works without. */
const INDEXES = `
  CREATE INDEX IF NOT EXISTS sessions_by_name ON sessions (record ->> 'name');
  CREATE INDEX IF NOT EXISTS sessions_by_change ON sessions (listed, updated_at, id);
  CREATE INDEX IF NOT EXISTS sessions_by_activity ON sessions (listed, ${LAST_ACTIVE}, id);`;

/** For the commands that look a session up, so that no hook or watcher has to build them. */
export function ensureIndexes(db: Database): void {
  const isBuilt = db.get("SELECT 1 FROM sqlite_schema WHERE name = 'sessions_by_activity'");
  if (!isBuilt) attempt(() => db.transaction(() => db.exec(INDEXES)), undefined);
}

export function openState(busyTimeoutMs: number = 3000): Database {
  return new Database(join(ensureFolder(), "state.db"), { migrations: [FORMAT_1], busyTimeoutMs });
}

/**
 * Keeps one session's deliveries, as far as they can still be read, with no owner. The deleted file will not do:
 * a new state.db may share the -shm file that was left beside it.
 */
export function moveToMemory(db: Database, sessionId: string): void {
  const read = (table: string, where: string) =>
    attempt(() => db.all<Record<string, SqlValue>>(`SELECT * FROM ${table} WHERE ${where}`, sessionId), []).map(
      (row) => ({ table, values: Object.values(row) }),
    );
  const rows = [
    ...["outbox", "streams", "gaps"].flatMap((table) => read(table, "session_id = ?")),
    ...read("facts", "name LIKE 'takes %' OR name LIKE '%:' || ?"),
  ];
  db.restartInMemory();
  db.exec(FORMAT_1);
  for (const { table, values } of rows) db.run(`INSERT INTO ${table} VALUES (${values.map(() => "?")})`, ...values);
}
