import type { LiveActivity, SessionState, SessionView } from "../../../protocol/views.ts";
import type { Account } from "../accounts.ts";
import type { Filter, Presence, Scope } from "../store.ts";
import { fold, hasEvery, termsOf } from "../words.ts";
import { allOf, type Clause, clause, type Sql } from "./engine.ts";
import { IS_LATEST } from "./leases.ts";
import { PERSON, sessionsInScope } from "./scope.ts";
import { describeMatch, findPassages } from "./search.ts";
import { isLost, STARTED_AT, type Standing, viewsOf } from "./views.ts";

/** A session that is delivered late, or imported, is placed by its own time. As in the index `runs_by_change`. */
const CHANGED_AT = "CASE WHEN ended_at < closed_at THEN ended_at ELSE coalesce(closed_at, opened_at) END";
const NAMES = `concat_ws(' ', title, coalesce(repository, cwd), CASE WHEN repository_key LIKE 'local:%' THEN cwd END, branch, "user", ${PERSON})`;
const PLAIN_NAMES = `replace(${NAMES}, '…', '...')`;
/** As in SQLite's index `sessions_by_names`: the names as `fold` makes them, or nothing where that takes more than `lower`. */
const FOLDED_NAMES = `CASE WHEN length(${PLAIN_NAMES}) = octet_length(${PLAIN_NAMES}) THEN lower(${PLAIN_NAMES}) ELSE '' END`;
export const HAS_DIED = "key IN (SELECT key FROM sessions WHERE is_left_open)";
/** SQLite goes through the first table, so that is the one whose index narrows a query. */
export const LATEST_RUNS = {
  byRun: `runs CROSS JOIN sessions WHERE key = session AND ${IS_LATEST}`,
  bySession: `sessions CROSS JOIN runs WHERE key = session AND ${IS_LATEST}`,
};

export interface Candidate extends Standing {
  key: number;
  names: string;
  activity: LiveActivity;
  changedAt: number;
}

/** A session is within some dates if its latest run is. */
export function listedIn(scope: Scope, viewer: Account): Clause {
  return allOf(
    sessionsInScope(scope, viewer),
    scope.since !== null && clause(`(is_open OR ${CHANGED_AT} >= ?)`, scope.since),
    scope.until !== null && clause(`${STARTED_AT} < ?`, scope.until),
  );
}

/** The latest first. */
export function candidatesWhere(
  sql: Sql,
  where: Clause,
  limit: number = Number.MAX_SAFE_INTEGER,
  from: string = LATEST_RUNS.byRun,
): Promise<Candidate[]> {
  return sql.all(
    `SELECT key, sessions.id AS session_id, is_open AS "isOpen", seen_at AS "seenAt", activity, ${CHANGED_AT} AS "changedAt", ${NAMES} AS names
     FROM ${from} AND ${where.sql} ORDER BY ${CHANGED_AT} DESC, session DESC LIMIT ?`,
    ...where.values,
    limit,
  );
}

/** Of an open session. */
export function statesOf(presence: Presence, row: Candidate): SessionState[] {
  return isLost(presence, row) ? ["lost"] : row.activity === "waiting" ? ["active", "waiting"] : ["active"];
}

export async function listSessions(
  sql: Sql,
  filter: Filter,
  presence: Presence,
  viewer: Account,
): Promise<SessionView[]> {
  const { query, idPrefix, state, limit, offset } = filter;
  const terms = termsOf(query);
  const passages = await findPassages(sql, terms);
  const needles = terms.length > 0 ? terms : [query.trim()];
  const isNamed = hasEvery(needles);
  const isSearch = query.trim() !== "";
  const where = allOf(
    listedIn(filter, viewer),
    idPrefix !== null && startsWith(idPrefix),
    isSearch && clause(`key ${sql.dialect.isAmong}`, [...passages.keys(), ...(await mayBeNamed(sql, query, needles))]),
  );
  const isOfEnded = state === "ended" || state === "died";
  const open = isOfEnded ? [] : await candidatesWhere(sql, allOf(clause("is_open"), where));
  // With no search, only the latest of the ended sessions can make the list.
  const most = isSearch ? undefined : Math.min(offset + limit, Number.MAX_SAFE_INTEGER);
  const hasEnded = allOf(clause("NOT is_open"), state === "died" && clause(HAS_DIED), where);
  const from =
    isSearch || state === "died" || idPrefix !== null || filter.session !== null
      ? LATEST_RUNS.bySession
      : LATEST_RUNS.byRun;
  const ended = isOfEnded || state === null ? await candidatesWhere(sql, hasEnded, most, from) : [];
  const isLive = (row: Candidate): number => Number(row.isOpen && !isLost(presence, row));
  const keys = [...open.filter((row) => state === null || statesOf(presence, row).includes(state)), ...ended]
    .filter(({ key, session_id, names }) => passages.has(key) || isNamed(names) || isIdPrefix(query, session_id))
    .sort((a, b) => isLive(b) - isLive(a) || b.changedAt - a.changedAt)
    .slice(offset, offset + limit)
    .map(({ key }) => key);
  const views = await viewsOf(sql, keys, presence, viewer);
  for (const [key, view] of views) {
    const passage = passages.get(key);
    if (passage !== undefined) view.match = await describeMatch(sql, passage, terms);
  }
  return keys.flatMap((key) => views.get(key) ?? []);
}

/** No character of an id comes after the tilde. */
const startsWith = (prefix: string): Clause => clause("sessions.id >= ? AND sessions.id < ?", prefix, `${prefix}~`);

const asIdPrefix = (query: string): string => query.trim().replaceAll("-", "");

/** All the sessions whose names or id match, and a few more. */
async function mayBeNamed(sql: Sql, query: string, needles: string[]): Promise<number[]> {
  const [longest = ""] = needles.map(fold).sort((a, b) => b.length - a.length);
  const byId = startsWith(asIdPrefix(query));
  const rows = await sql.all<{ key: number }>(
    `SELECT key FROM sessions WHERE ${FOLDED_NAMES} > '' AND instr(${FOLDED_NAMES}, ?) > 0
     UNION ALL SELECT key FROM sessions WHERE ${FOLDED_NAMES} = '' UNION ALL SELECT key FROM sessions WHERE ${byId.sql}`,
    longest,
    ...byId.values,
  );
  return rows.map(({ key }) => key);
}

function isIdPrefix(query: string, id: string): boolean {
  const prefix = asIdPrefix(query);
  return prefix.length >= 6 && id.startsWith(prefix);
}
