import type { Database } from "../../base/database.ts";

/**
 * Part of state.db's first format.
 * Nothing tells us when a machine went down, so `restore` goes by the last sign of life in each boot. A later run
 * replaces the record that gave that sign, which is why it is copied out as records are written.
 */
export const BOOTS_TABLE = `
  CREATE TABLE boots (boot TEXT PRIMARY KEY, last_seen_at INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TRIGGER note_boot AFTER INSERT ON sessions BEGIN
    INSERT INTO boots VALUES (
      NEW.record ->> '$.run.realm.boot',
      max(NEW.record ->> '$.run.lastSeenAt', coalesce(NEW.record ->> '$.run.end.endedAt', 0)))
    ON CONFLICT (boot) DO UPDATE SET last_seen_at = excluded.last_seen_at WHERE excluded.last_seen_at > last_seen_at;
  END;`;

/** The last sign of life in each boot, by the boot's id. */
export function lastSeenByBoot(db: Database): Map<string, number> {
  const rows = db.all<{ boot: string; at: number }>("SELECT boot, last_seen_at AS at FROM boots");
  return new Map(rows.map(({ boot, at }) => [boot, at]));
}
