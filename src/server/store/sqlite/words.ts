// The search index, in FTS5. A removed passage leaves traces in its table until all of that table is merged, so the
// index is split into shards by passage id, and erasing a session rewrites only those that held it.

import { groupedBy } from "../../../base/groups.ts";
import { type Clause, clause, type Dialect, type Sql } from "../sql/engine.ts";
import { indexStored } from "../sql/texts.ts";
import { wordsOf } from "../words.ts";

/** A few hundred sessions' worth. A search asks every shard, and a delete merges one or two. */
const SHARD_PASSAGES = 16_384;
/** The one table that the index had in earlier formats. It is emptied into the shards, and dropped. */
const UNSHARDED = "words";
const MOVED_AT_ONCE = 128;
const MERGE_PAGES = 64;
/** SQLite takes 500 in one compound query. */
const MAX_UNITED = 200;

const shardOf = (passage: number): string => `words_${Math.floor(passage / SHARD_PASSAGES)}`;

async function shardsIn(sql: Sql, where: string = "TRUE"): Promise<string[]> {
  return (await sql.all<{ name: string }>(`SELECT name FROM shards WHERE ${where}`)).map(({ name }) => name);
}

/** Quoted, so that nothing a user types is query syntax. One letter would match most of the index as a prefix. */
function matchOf(terms: string[]): string {
  return terms
    .map((term) => wordsOf(term).join(" "))
    .map((phrase) => `"${phrase}"${phrase.length > 1 ? "*" : ""}`)
    .join(" ");
}

const matchesIn = (shard: string): string => `SELECT rowid AS passage FROM ${shard} WHERE ${shard} MATCH ?1`;

function united(queries: string[]): string {
  if (queries.length <= MAX_UNITED) return queries.join(" UNION ALL ");
  return `SELECT * FROM (${united(queries.slice(0, MAX_UNITED))}) UNION ALL SELECT * FROM (${united(queries.slice(MAX_UNITED))})`;
}

/** As FTS5 works it out, where `count(*) OVER ()` is the number of matches. */
const rarityAmong = (all: string): string =>
  `max(1e-6, ln(max(0.5, ${all} - count(*) OVER () + 0.5) / (count(*) OVER () + 0.5)))`;

/** `bm25` weighs a word by how rare it is in its shard, which would favour the shard where it comes up least. That is undone. */
function ranked(shards: string[]): string {
  const each = shards.map(
    (name) => `SELECT passage, score / ${rarityAmong(`(SELECT count(*) FROM ${name}_docsize)`)} AS score
      FROM (SELECT rowid AS passage, bm25(${name}) AS score FROM ${name} WHERE ${name} MATCH ?1 LIMIT -1)`,
  );
  return `SELECT passage, score * ${rarityAmong("(SELECT max(id) FROM passages)")} AS score FROM (${united(each)})`;
}

export class Words implements Omit<Dialect, "isAmong"> {
  /** The shards that may have something to merge, and whether all of each is to be. */
  private readonly unmerged = new Map<string, boolean>();
  private isFirstTidy = true;

  async addWords(sql: Sql, texts: ReadonlyMap<number, string>): Promise<void> {
    for (const [name, rows] of groupedBy([...texts], ([passage]) => shardOf(passage))) {
      if (!(await sql.get("SELECT 1 FROM shards WHERE name = ?", name)))
        await this.create(sql, name, rows[0]?.[0] ?? 0);
      await sql.insert(`${name} (rowid, text)`, rows);
      this.unmerged.set(name, this.unmerged.get(name) ?? false);
    }
  }

  async removeWords(sql: Sql, passages: number[]): Promise<void> {
    for (const name of await shardsIn(sql)) {
      const own = passages.filter((passage) => name === UNSHARDED || shardOf(passage) === name);
      let removed = 0;
      for (const passage of own) removed += await sql.run(`DELETE FROM ${name} WHERE rowid = ?`, passage);
      if (removed === 0) continue;
      await sql.run("UPDATE shards SET traces = 'left' WHERE name = ?", name);
      this.unmerged.set(name, this.unmerged.get(name) ?? false);
    }
  }

  async matching(sql: Sql, terms: string[], isRanked: boolean): Promise<Clause> {
    const match = matchOf(terms);
    const shards: string[] = [];
    for (const name of await shardsIn(sql))
      if (!isRanked || (await sql.get(`${matchesIn(name)} LIMIT 1`, match))) shards.push(name);
    if (shards.length === 0) return clause("SELECT 0 AS passage, 0 AS score WHERE FALSE");
    // Words that stand in a row, as those of a pasted error do, score twice.
    return isRanked
      ? clause(ranked(shards), `${matchOf([terms.join(" ")])} OR (${match})`)
      : clause(united(shards.map(matchesIn)), match);
  }

  get mayTidy(): boolean {
    return this.isFirstTidy || this.unmerged.size > 0;
  }

  /** Does a little upkeep in a transaction. Resolves to what must be noted once that has committed. */
  async tidy(sql: Sql): Promise<() => void> {
    const shards = await shardsIn(sql);
    if (this.isFirstTidy) for (const name of shards) this.unmerged.set(name, this.unmerged.get(name) ?? false);
    this.isFirstTidy = false;
    // The old table comes last, because it takes long, and the others must be merged as it fills them.
    const [name = UNSHARDED, isWhole = false] = [...this.unmerged].find(([other]) => other !== UNSHARDED) ?? [];
    const hasMore = shards.includes(name) && (await tidyStep(sql, name, isWhole));
    return () => (hasMore ? this.unmerged.set(name, false) : this.unmerged.delete(name));
  }

  /** Has `tidy` merge all of each shard that has traces. One that gets more meanwhile is marked again. */
  async beginErasing(sql: Sql): Promise<void> {
    await sql.run("UPDATE shards SET traces = 'going' WHERE traces = 'left'");
    for (const name of await shardsIn(sql, "traces = 'going'")) this.unmerged.set(name, true);
  }

  async endErasing(sql: Sql): Promise<void> {
    await sql.run("UPDATE shards SET traces = 'none' WHERE traces = 'going'");
  }

  private async create(sql: Sql, name: string, passage: number): Promise<void> {
    await sql.run(
      `CREATE VIRTUAL TABLE ${name} USING fts5 (text, content = '', contentless_delete = 1, tokenize = 'unicode61 remove_diacritics 2')`,
    );
    // Left to itself, FTS5 merges in bursts long enough to hold up a batch.
    await sql.run(
      `INSERT INTO ${name} (${name}, rank) VALUES ('automerge', 0), ('crisismerge', 200), ('usermerge', 8)`,
    );
    await sql.run("INSERT INTO shards (name) VALUES (?)", name);
    // The one before is full, and is quickest to search as one segment.
    this.unmerged.set(shardOf(passage - SHARD_PASSAGES), true);
  }
}

/** Resolves to whether there may be more to do. */
async function tidyStep(sql: Sql, shard: string, isWhole: boolean): Promise<boolean> {
  const query = `SELECT id FROM ${shard}_docsize ORDER BY id LIMIT ${shard === UNSHARDED ? MOVED_AT_ONCE : 1}`;
  const first = (await sql.all<{ id: number }>(query)).map(({ id }) => id);
  if (first.length === 0) {
    await sql.run(`DROP TABLE ${shard}`);
    await sql.run("DELETE FROM shards WHERE name = ?", shard);
    return false;
  }
  if (shard !== UNSHARDED) return mergeStep(sql, shard, isWhole);
  for (const passage of first) await sql.run(`DELETE FROM ${shard} WHERE rowid = ?`, passage);
  await indexStored(sql, first);
  return true;
}

/** Resolves to whether there was anything to merge. `isWhole` begins a merge of all of it, which later steps go on with. */
async function mergeStep(sql: Sql, shard: string, isWhole: boolean): Promise<boolean> {
  const changes = async (): Promise<number> =>
    (await sql.get<{ count: number }>("SELECT total_changes() AS count"))?.count ?? 0;
  const before = await changes();
  await sql.run(`INSERT INTO ${shard} (${shard}, rank) VALUES ('merge', ?)`, isWhole ? -MERGE_PAGES : MERGE_PAGES);
  return (await changes()) - before >= 2;
}
