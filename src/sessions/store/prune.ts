import { rmSync } from "node:fs";
import type { Database } from "../../base/database.ts";
import { logFiles } from "../../base/log.ts";
import { forgetDeliveries } from "./deliveries.ts";

const KEEP_DELISTED_MS = 30 * 24 * 60 * 60 * 1000;
const MAX_PER_CALL = 100;

/** Forgets sessions that were delisted long ago and owe nothing. An excluded one stays, because exclusion is sticky. */
export function pruneDelisted(db: Database, now: number = Date.now()): void {
  const ids = db.transaction(() => {
    const rows = db.all<{ id: string }>(
      `SELECT id FROM sessions WHERE NOT listed AND NOT live AND updated_at < ? AND NOT record ->> 'excluded'
       AND id NOT IN (SELECT session_id FROM outbox WHERE refusal IS NULL) LIMIT ${MAX_PER_CALL}`,
      now - KEEP_DELISTED_MS,
    );
    for (const { id } of rows) {
      forgetDeliveries(db, id);
      for (const table of ["watchers", "claims"]) db.run(`DELETE FROM ${table} WHERE session_id = ?`, id);
      db.run("DELETE FROM facts WHERE name GLOB ?", `descendants:${id}:*`);
      db.run("DELETE FROM sessions WHERE id = ?", id);
    }
    return rows.map(({ id }) => id);
  });
  for (const file of ids.flatMap(logFiles)) rmSync(file, { force: true });
}
