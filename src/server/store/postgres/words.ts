// The search index, as tsvectors. They are written out here, because PostgreSQL's parser would split words otherwise than queries are.

import { clause, type Dialect } from "../sql/engine.ts";
import { wordsOf } from "../words.ts";

const WORD = /[\p{L}\p{N}\ue000]+/gu;
/** PostgreSQL's limits, for places in a text and for those of one word. A vector holds a mebibyte, and a word 2 KiB. */
const MAX_PLACE = 16_383;
const MAX_PLACES = 255;
const MAX_VECTOR_BYTES = 900_000;
const MAX_WORD_CHARS = 250;

const quoted = (word: string): string => `'${[...word].slice(0, MAX_WORD_CHARS).join("")}'`;

function vectorOf(text: string): [vector: string, hasAllPlaces: boolean] {
  const places = new Map<string, number[]>();
  let [place, bytes, hasAllPlaces] = [0, 0, true];
  for (const [word] of text.matchAll(WORD)) {
    const known = places.get(word) ?? [];
    bytes += known.length > 0 ? 2 : Buffer.byteLength(word) + 8;
    if (bytes > MAX_VECTOR_BYTES) break;
    hasAllPlaces &&= ++place <= MAX_PLACE && known.length < MAX_PLACES;
    if (known.length < MAX_PLACES) known.push(hasAllPlaces ? place : MAX_PLACE);
    places.set(word, known);
  }
  return [[...places].map(([word, each]) => `${quoted(word)}:${each}`).join(" "), hasAllPlaces];
}

/** The last word of a term is a prefix, unless the term is one letter. */
function queryOf(terms: string[], between: "<->" | "&"): string {
  return terms
    .map(wordsOf)
    .map((words) => `(${words.map(quoted).join(` ${between} `)}${words.join(" ").length > 1 ? ":*" : ""})`)
    .join(" & ");
}

export const tsvectors: Omit<Dialect, "isAmong"> = {
  addWords: (sql, texts) =>
    sql.insert(
      "words",
      [...texts].map(([passage, text]) => [passage, ...vectorOf(text)]),
    ),
  async removeWords(sql, passages) {
    await sql.run("DELETE FROM words WHERE passage = ANY(?)", passages);
  },
  async matching(_, terms, isRanked) {
    const [anywhere, phrases, inARow] = [queryOf(terms, "&"), queryOf(terms, "<->"), queryOf([terms.join(" ")], "<->")];
    // In a text too long for all its places, a phrase is found by its words alone.
    const from = "FROM words WHERE vector @@ ?::tsquery AND (NOT has_all_places OR vector @@ ?::tsquery)";
    if (!isRanked) return clause(`SELECT passage ${from}`, anywhere, phrases);
    const score = "-ts_rank(vector, ?::tsquery, 1) * CASE WHEN vector @@ ?::tsquery THEN 2 ELSE 1 END";
    return clause(
      `SELECT passage, ${score} AS score ${from}`,
      anywhere.replaceAll("&", "|"),
      inARow,
      anywhere,
      phrases,
    );
  },
};
