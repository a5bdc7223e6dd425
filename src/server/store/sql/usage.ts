import { groupedBy } from "../../../base/groups.ts";
import type { UsageGrouping } from "../../../protocol/history.ts";
import type { Tokens } from "../../../vendors/format.ts";
import { storable } from "../../requests.ts";
import type { Account } from "../accounts.ts";
import type { UsageQuery } from "../store.ts";
import { requestKey, SLOT_MS, type UsageSum } from "../usage.ts";
import { allOf, clause, type Sql } from "./engine.ts";
import { PERSON, sessionsInScope, visibleTo } from "./scope.ts";

const KEYS: Record<UsageGrouping, string> = {
  day: "''",
  repo: "coalesce(repository, cwd)",
  model: "usage.model",
  agent: "vendor",
  user: PERSON,
  session: "sessions.id",
};

const RAISED = ["input", "output", "cache_read", "cache_write", "cache_write_hour"]
  .map((name) => `${name} = CASE WHEN excluded.${name} > usage.${name} THEN excluded.${name} ELSE usage.${name} END`)
  .join(", ");

/** What one line says of a request, which `key` names. */
export interface Report {
  key: string;
  time: number;
  model: string;
  band: number;
  tokens: Tokens;
}

/** A later report of a request can only raise its figures. */
export async function saveReports(sql: Sql, stream: number, reports: Report[]): Promise<void> {
  for (const [name, own] of groupedBy(reports, ({ key }) => key)) {
    const { time, model, band } = own[0] as Report;
    const most = (kind: keyof Tokens): number => Math.max(...own.map(({ tokens }) => tokens[kind]));
    await sql.run(
      `INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (stream, request) DO UPDATE SET ${RAISED}`,
      ...[stream, requestKey(name), time, storable(model, 200), band],
      ...(["input", "output", "cacheRead", "cacheWrite", "cacheWriteHour"] as const).map(most),
    );
  }
}

/** Of the copies of a request that the viewer can see, the fullest counts, and of those the one that was stored first. */
export async function sumUsage(sql: Sql, query: UsageQuery, viewer: Account): Promise<UsageSum[]> {
  const visible = visibleTo(viewer);
  const scope = sessionsInScope(query, viewer);
  const where = allOf(
    clause(
      `stream IN (SELECT streams.id FROM streams JOIN sessions ON key = session WHERE ${scope.sql})`,
      ...scope.values,
    ),
    query.since !== null && clause("at >= ?", query.since),
    query.until !== null && clause("at < ?", query.until),
    // Few requests have a copy, and one pass over the index finds those.
    clause(
      `(request NOT IN (SELECT request FROM usage GROUP BY request HAVING count(*) > 1)
        OR NOT EXISTS (SELECT 1 FROM usage AS twin CROSS JOIN streams CROSS JOIN sessions
          WHERE twin.request = usage.request AND streams.id = twin.stream AND key = session AND ${visible.sql}
            AND (twin.output > usage.output OR (twin.output = usage.output AND twin.stream < usage.stream))))`,
      ...visible.values,
    ),
  );
  const rows = await sql.all<Omit<UsageSum, "tokens"> & Tokens>(
    `SELECT ${KEYS[query.by]} AS key, ${query.by === "session" ? "title" : "NULL AS title"}, usage.model, band, time, requests,
       input, output, "cacheRead", "cacheWrite", "cacheWriteHour"
     FROM (SELECT stream, model, band, at / ${SLOT_MS} * ${SLOT_MS} AS time, count(*) AS requests,
             ${summed("input")} AS input, ${summed("output")} AS output, ${summed("cache_read")} AS "cacheRead",
             ${summed("cache_write")} AS "cacheWrite", ${summed("cache_write_hour")} AS "cacheWriteHour"
           FROM usage WHERE ${where.sql} GROUP BY 1, 2, 3, 4) AS usage
       JOIN streams ON streams.id = usage.stream JOIN sessions ON sessions.key = streams.session`,
    ...where.values,
  );
  return rows.map(
    ({ key, title, model, band, time, requests, input, output, cacheRead, cacheWrite, cacheWriteHour }) => {
      return {
        key,
        title,
        model,
        band,
        time,
        requests,
        tokens: { input, output, cacheRead, cacheWrite, cacheWriteHour },
      };
    },
  );
}

/** As a float, because the counts are a client's and SQLite fails on an integer sum that overflows. */
const summed = (column: string): string => `sum(CAST(${column} AS double precision))`;
