import { type Overview, SESSION_STATES } from "../../../protocol/views.ts";
import { formatOf } from "../../../vendors/formats.ts";
import type { Account } from "../accounts.ts";
import type { Presence, Scope } from "../store.ts";
import { allOf, clause, type Sql } from "./engine.ts";
import { candidatesWhere, HAS_DIED, LATEST_RUNS, listedIn, statesOf } from "./listing.ts";
import { KIND, PERSON, visibleTo } from "./scope.ts";

const MAX_CHOICES = 1000;

type Place = Overview["places"][number];

/** Sessions that are alike in all that a list can be narrowed by. */
interface Kind extends Place {
  vendor: string;
  person: string | null;
  count: number;
}

export async function overviewOf(sql: Sql, scope: Scope, presence: Presence, viewer: Account): Promise<Overview> {
  const visible = visibleTo(viewer);
  const kinds = await sql.all<Kind>(
    `SELECT repository, repository_key, CASE WHEN repository IS NULL THEN cwd END AS cwd, vendor, ${PERSON} AS person, count(*) AS count
     FROM sessions WHERE ${visible.sql} GROUP BY ${KIND} ORDER BY max(key) DESC`,
    ...visible.values,
  );
  const where = listedIn(scope, viewer);
  const open = await candidatesWhere(sql, allOf(clause("is_open"), where));
  const countEnded = async (condition: string): Promise<number> => {
    const query = `SELECT count(*) AS count FROM ${LATEST_RUNS.bySession} AND NOT is_open AND ${condition} AND ${where.sql}`;
    return (await sql.get<{ count: number }>(query, ...where.values))?.count ?? 0;
  };
  const counts = Object.fromEntries(SESSION_STATES.map((state) => [state, 0])) as Overview["counts"];
  for (const state of open.flatMap((row) => statesOf(presence, row))) counts[state]++;
  counts.died = await countEnded(HAS_DIED);
  counts.ended =
    where.sql === visible.sql
      ? kinds.reduce((sum, { count }) => sum + count, 0) - open.length
      : await countEnded("TRUE");
  return { counts, ...choicesAmong(kinds) };
}

/** Where there are very many, those that have had a new session last. */
function choicesAmong(kinds: Kind[]): Omit<Overview, "counts"> {
  const distinct = <Value>(values: Value[]): Value[] =>
    [...new Map(values.map((value) => [JSON.stringify(value), value])).values()].slice(0, MAX_CHOICES);
  return {
    places: distinct(kinds.map(({ repository, repository_key, cwd }) => ({ repository, repository_key, cwd }))),
    people: distinct(kinds.flatMap(({ person }) => person ?? [])).sort(),
    agents: distinct(kinds.map(({ vendor }) => vendor))
      .map((vendor) => ({ vendor, name: formatOf(vendor).displayName }))
      .sort((a, b) => a.name.localeCompare(b.name)),
  };
}
