import type { Database } from "../../../base/database.ts";
import type { SearchMatch } from "../../../protocol/views.ts";
import { indexable } from "./passages.ts";

const MAX_TERMS = 12;
const CHARS_BEFORE = 50;
const CHARS_AFTER = 160;

/** The words and "quoted phrases" of a query. */
export function termsOf(query: string): string[] {
  const terms = [...query.matchAll(/"([^"]*)"|[^\s"]+/g)].map(([whole, phrase]) => phrase ?? whole);
  return terms.filter((term) => /[\p{L}\p{N}]/u.test(term)).slice(0, MAX_TERMS);
}

/** For each session with a passage that has all the terms, the latest such passage. A term matches a word's beginning. */
export function findPassages(db: Database, terms: string[]): Map<number, number> {
  if (terms.length === 0) return new Map();
  // Quoted, so that nothing a user types is query syntax. One letter would match most of the index as a prefix.
  const query = terms.map((term) => `"${indexable(term)}"${term.length > 1 ? "*" : ""}`).join(" ");
  const rows = db.all<{ session: number; passage: number }>(
    `SELECT session, max(passages.id) AS passage FROM words
       JOIN passages ON passages.id = words.rowid JOIN streams ON streams.id = stream
     WHERE words MATCH ? GROUP BY session`,
    query,
  );
  return new Map(rows.map(({ session, passage }) => [session, passage]));
}

export function describeMatch(db: Database, passage: number, terms: string[]): SearchMatch {
  type Row = Pick<SearchMatch, "type" | "agent_id" | "line"> & { content: string };
  const { content, ...place } = db.get<Row>(
    `SELECT type, nullif(agent_id, '') AS agent_id, line, content
     FROM passages JOIN streams ON streams.id = stream WHERE passages.id = ?`,
    passage,
  ) as Row;
  const text = content.replace(/\s+/g, " ");
  const pattern = new RegExp(terms.map((term) => term.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")).join("|"), "iu");
  const hit = pattern.exec(text);
  const [start, found] = hit ? [hit.index, hit[0]] : [0, ""];
  const end = start + found.length;
  const before = (start > CHARS_BEFORE ? "…" : "") + text.slice(Math.max(0, start - CHARS_BEFORE), start);
  const after = text.slice(end, end + CHARS_AFTER) + (text.length > end + CHARS_AFTER ? "…" : "");
  return { ...place, before: before.toWellFormed(), found, after: after.toWellFormed() };
}
