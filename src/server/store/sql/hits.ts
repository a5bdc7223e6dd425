// The ranked search. `search.ts` has what it shares with the list's.

import type { SearchHit, SearchPage } from "../../../protocol/history.ts";
import { formatOf } from "../../../vendors/formats.ts";
import type { Account } from "../accounts.ts";
import type { SearchQuery } from "../store.ts";
import { termsOf, wordsOf } from "../words.ts";
import { allOf, type Clause, clause, type Sql } from "./engine.ts";
import { KIND, PERSON, sessionsInScope } from "./scope.ts";
import { describeMatch } from "./search.ts";
import { TEXT_COLUMNS, type TextPlace, Texts } from "./texts.ts";

/** So that one long session does not fill a page. A search within a session has no such limit. */
const HITS_PER_SESSION = 5;
/** Of a session's best passages, many may be one command that was run again and again. */
const CANDIDATES_PER_HIT = 6;
const MAX_NAME_GROUPS = 8;

const JOINED = "JOIN streams ON streams.id = passages.stream JOIN sessions ON sessions.key = streams.session";
const WEIGHT = "CASE type WHEN 'user_prompt' THEN 1.5 WHEN 'read' THEN 0.6 WHEN 'whats_done' THEN 0.5 ELSE 1 END";
const FOLDER = "CASE WHEN content LIKE '/%' OR content LIKE '_:%' THEN '' ELSE coalesce(cwd, '') || '/' END";
const WHOLE_PATH = `replace(${FOLDER} || content, '\\', '/')`;
const NAMES = `concat_ws(' ', vendor, repository, "user", ${PERSON})`;

interface Candidate {
  id: number;
  session: number;
  /** Lower is better. */
  score: number;
}

/** The terms that must be in the text of the sessions whose `NAMES` are `among` these. */
interface Reading {
  terms: string[];
  among: string[] | null;
}

export async function findHits(sql: Sql, query: SearchQuery, viewer: Account): Promise<Omit<SearchPage, "is_partial">> {
  const { limit, offset, file } = query;
  const terms = termsOf(query.words);
  const scope = sessionsInScope(query, viewer);
  const perSession = query.session === null ? HITS_PER_SESSION : offset + limit + 1;
  const wanted = { perSession: perSession * CANDIDATES_PER_HIT, inAll: (offset + limit + 1) * CANDIDATES_PER_HIT };
  const isWordless = terms.length === 0 && query.words.trim() !== "";
  let candidates: Candidate[] = [];
  for (const reading of isWordless ? [] : await readingsOf(sql, terms, scope))
    candidates = candidates.concat(await candidatesFor(sql, query, scope, reading, wanted));
  const ids = await distinct(
    sql,
    candidates.sort((a, b) => a.score - b.score),
    perSession,
    offset + limit + 1,
  );
  const marked = terms.length > 0 || file === null ? terms : [file];
  const hits: SearchHit[] = [];
  for (const id of ids.slice(offset, offset + limit)) hits.push(await describeHit(sql, id, marked));
  return { hits, next_offset: ids.length > offset + limit ? offset + limit : null };
}

/** A word may name a session's repository, person or agent, and then need not be in its text as well. */
async function readingsOf(sql: Sql, terms: string[], scope: Clause): Promise<Reading[]> {
  const whole = { terms, among: null };
  if (terms.length < 2) return [whole];
  const named = await sql.all<{ vendor: string; names: string }>(
    `SELECT DISTINCT vendor, ${NAMES} AS names FROM sessions WHERE ${scope.sql} GROUP BY ${KIND}`,
    ...scope.values,
  );
  const phrase = (text: string): string => ` ${wordsOf(text).join(" ")} `;
  const groups = new Map<string, { terms: string[]; among: string[] }>();
  for (const { vendor, names } of named) {
    const words = phrase(`${names} ${formatOf(vendor).displayName}`);
    const rest = terms.filter((term) => !words.includes(phrase(term)));
    if (rest.length === terms.length) continue;
    groups.set(rest.join("\n"), { terms: rest, among: [...(groups.get(rest.join("\n"))?.among ?? []), names] });
  }
  return [whole, ...[...groups.values()].sort((a, b) => a.terms.length - b.terms.length).slice(0, MAX_NAME_GROUPS)];
}

/** With words, the best passages. With a file alone, the latest uses of it. With neither, each session's first prompt. */
async function candidatesFor(
  sql: Sql,
  { file, since, until }: SearchQuery,
  scope: Clause,
  { terms, among }: Reading,
  { perSession, inAll }: { perSession: number; inAll: number },
): Promise<Candidate[]> {
  const iso = (time: number): string => new Date(time).toISOString();
  const matching = terms.length > 0 && (await sql.dialect.matching(sql, terms, true));
  const use = file !== null && usesOf(file);
  const isListing = !use && !matching;
  const where = allOf(
    matching && clause("passages.id = passage"),
    use && (matching ? { ...use, sql: `session IN (SELECT session FROM passages ${JOINED} WHERE ${use.sql})` } : use),
    isListing && clause("agent_id = '' AND type = 'user_prompt'"),
    scope,
    among && clause(`${NAMES} ${sql.dialect.isAmong}`, among),
    since !== null && clause("timestamp >= ?", iso(since)),
    until !== null && clause("timestamp < ?", iso(until)),
  );
  return sql.all(
    `WITH found AS MATERIALIZED (
       SELECT passages.id, session, timestamp, ${matching ? `score * ${WEIGHT}` : "0"} AS score
       FROM ${matching ? `(${matching.sql}) AS matching CROSS JOIN` : ""} passages ${JOINED} WHERE ${where.sql})
     SELECT id, session, score FROM (
       SELECT *, row_number() OVER (PARTITION BY session ORDER BY score, ${isListing ? "id" : "id DESC"}) AS place FROM found) AS placed
     WHERE place <= ? ORDER BY score, timestamp DESC, id DESC LIMIT ?`,
    ...(matching ? matching.values : []),
    ...where.values,
    isListing ? 1 : perSession,
    inAll,
  );
}

/** The passages that read or change a file, or one in a folder. */
function usesOf(file: string): Clause {
  const parts = `/${file.replaceAll("\\", "/")}/`.replace(/\/(\.?\/)+/g, "/");
  return clause(
    `type IN ('read', 'write', 'edit') AND instr('/' || ${WHOLE_PATH} || '/', ?) > 0`,
    file.startsWith("/") ? `/${parts}` : parts,
  );
}

/** The first `count` that repeat no earlier one of their session. */
async function distinct(sql: Sql, candidates: Candidate[], perSession: number, count: number): Promise<number[]> {
  const seen = new Map<number, Set<string>>();
  const ids: number[] = [];
  const stored = new Texts(sql);
  for (const { id, session } of candidates) {
    const texts = seen.get(session) ?? new Set();
    if (texts.size === perSession) continue;
    const row = await sql.get<TextPlace & { type: string }>(
      `SELECT type, ${TEXT_COLUMNS} FROM passages WHERE id = ?`,
      id,
    );
    const text = row ? row.type + (await stored.of(row)).slice(0, 4000) : "";
    if (!texts.has(text) && ids.push(id) === count) break;
    seen.set(session, texts.add(text));
  }
  return ids;
}

async function describeHit(sql: Sql, passage: number, terms: string[]): Promise<SearchHit> {
  const session = await sql.get<SearchHit>(
    `SELECT sessions.id AS session_id, title, vendor, repository, cwd, ${PERSON} AS "user", timestamp
     FROM passages ${JOINED} WHERE passages.id = ?`,
    passage,
  );
  return { ...(session as SearchHit), ...(await describeMatch(sql, passage, terms)) };
}
