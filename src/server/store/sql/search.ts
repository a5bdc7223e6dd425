import type { SearchMatch } from "../../../protocol/views.ts";
import { locate } from "../words.ts";
import type { Sql } from "./engine.ts";
import { TEXT_COLUMNS, type TextPlace, Texts } from "./texts.ts";

const CHARS_BEFORE = 50;
const CHARS_AFTER = 160;

/** For each session with a passage that has all the terms, the latest such passage. */
export async function findPassages(sql: Sql, terms: string[]): Promise<Map<number, number>> {
  if (terms.length === 0) return new Map();
  const matching = await sql.dialect.matching(sql, terms, false);
  const rows = await sql.all<{ session: number; passage: number }>(
    `SELECT session, max(passage) AS passage FROM (${matching.sql}) AS matching CROSS JOIN passages CROSS JOIN streams
     WHERE passages.id = passage AND streams.id = stream GROUP BY session`,
    ...matching.values,
  );
  return new Map(rows.map(({ session, passage }) => [session, passage]));
}

export async function describeMatch(sql: Sql, passage: number, terms: string[]): Promise<SearchMatch> {
  type Row = Pick<SearchMatch, "type" | "agent_id" | "line"> & TextPlace;
  const { content, block, part, ...place } = (await sql.get<Row>(
    `SELECT type, nullif(agent_id, '') AS agent_id, line, ${TEXT_COLUMNS}
     FROM passages JOIN streams ON streams.id = stream WHERE passages.id = ?`,
    passage,
  )) as Row;
  const text = (await new Texts(sql).of({ content, block, part })).replace(/\s+/g, " ");
  const { start, end } = locate(text, [terms.join(" ")]) ?? locate(text, terms) ?? { start: 0, end: 0 };
  const found = text.slice(start, end);
  const before = (start > CHARS_BEFORE ? "…" : "") + text.slice(Math.max(0, start - CHARS_BEFORE), start);
  const after = text.slice(end, end + CHARS_AFTER) + (text.length > end + CHARS_AFTER ? "…" : "");
  return { ...place, before: before.toWellFormed(), found, after: after.toWellFormed() };
}
