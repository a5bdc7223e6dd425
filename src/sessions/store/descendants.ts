import type { Database } from "../../base/database.ts";
import type { Realm } from "../../process/table.ts";
import type { Sighting } from "./facts.ts";

export function allSightings(db: Database): Sighting[] {
  const sql = "SELECT group_concat(value) AS list FROM facts WHERE name GLOB 'descendants:*'";
  return JSON.parse(`[${db.get<{ list: string | null }>(sql)?.list ?? ""}]`);
}

/** The id of the session in this boot that has, or had, this subagent. */
export function sessionOfSubagent(db: Database, agentId: string, { boot }: Realm): string | null {
  const has = (path: string): string => `EXISTS (SELECT 1 FROM json_each(record, '${path}') WHERE value ->> 'id' = ?1)`;
  const sql = `SELECT id FROM sessions WHERE instr(record, ?1) AND record ->> '$.run.realm.boot' = ?2
    AND (${has("$.run.subagents")} OR ${has("$.pastSubagents")})`;
  return db.get<{ id: string }>(sql, agentId, boot)?.id ?? null;
}
