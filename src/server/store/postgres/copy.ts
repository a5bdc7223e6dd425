// Moves a SQLite server's data into PostgreSQL, in one transaction, and reads all of it back before that commits.

import { createHash } from "node:crypto";
import type { Database, SqlValue } from "../../../base/database.ts";
import { Failure } from "../../../base/errors.ts";
import type { Value } from "../sql/engine.ts";
import { indexStored } from "../sql/texts.ts";
import type { Connection } from "./connection.ts";
import { type PostgresEngine, WHOLE_DATABASE } from "./engine.ts";

/** With the columns that put their rows in one order in both databases. */
const TABLES = {
  sessions: "key",
  runs: "id",
  marks: "session, kind, at",
  streams: "id",
  lines: "stream, number",
  blocks: "stream, first",
  gaps: "stream, line, cause",
  // Ahead of the passages, whose words are made from them.
  texts: "id",
  passages: "id",
  readings: "stream",
  revised: "stream, line",
  undone: "stream, first",
  usage: "stream, request",
  deleted: "id_hash",
  tokens: "name",
};
const SERIALS = { sessions: "key", runs: "id", streams: "id", texts: "id", passages: "id" };
const CHUNK = { rows: 500, bytes: 4 * 1024 * 1024 };

type Row = Record<string, SqlValue>;

export type Copied = Record<keyof typeof TABLES, number>;

export function copyInto(engine: PostgresEngine, source: Database): Promise<Copied> {
  return engine.transaction([WHOLE_DATABASE], async (sql) => {
    await sql.execute(`SET LOCAL statement_timeout = 0; LOCK TABLE ${Object.keys(TABLES)} IN EXCLUSIVE MODE`);
    if (await sql.get("SELECT 1 FROM sessions UNION ALL SELECT 1 FROM tokens UNION ALL SELECT 1 FROM deleted LIMIT 1"))
      throw new Failure("The database has sessions or tokens already, so nothing was copied. Copy into an empty one.");
    const copied: Partial<Copied> = {};
    for (const table of Object.keys(TABLES) as (keyof Copied)[]) copied[table] = await copyTable(sql, source, table);
    for (const [table, column] of Object.entries(SERIALS))
      await sql.execute(
        `SELECT setval(pg_get_serial_sequence('${table}', '${column}'), coalesce(max(${column}), 0) + 1, FALSE) FROM ${table}`,
      );
    await sql.execute("ANALYZE sessions, runs, streams, lines, blocks, texts, passages, words, usage");
    const packed = source.get<{ count: number | null }>("SELECT sum(count) AS count FROM blocks")?.count ?? 0;
    return { ...copied, lines: (copied.lines ?? 0) + packed } as Copied;
  });
}

async function copyTable(sql: Connection, source: Database, table: keyof Copied): Promise<number> {
  const key = TABLES[table];
  const columns = source
    .all<{ name: string }>("SELECT name FROM pragma_table_info(?)", table)
    .map(({ name }) => `"${name}"`)
    .join();
  const keyOf = (row: Row): SqlValue[] => key.split(", ").map((name) => row[name] ?? null);
  const tuple = `(${key.replace(/\w+/g, "?")})`;
  for (const rows of chunksOf(source, table, key, keyOf)) {
    await sql.insert(
      `${table} (${columns})`,
      rows.map((row) => Object.values(row)),
    );
    if (table === "passages")
      await indexStored(
        sql,
        rows.map(({ id }) => id as number),
      );
    const ends = [rows[0], rows.at(-1)].flatMap((row) => keyOf(row as Row));
    const stored = await sql.all<Row>(
      `SELECT ${columns} FROM ${table} WHERE (${key}) >= ${tuple} AND (${key}) <= ${tuple} ORDER BY ${key}`,
      ...ends,
    );
    if (digestOf(stored) !== digestOf(rows))
      throw new Failure(`The copy of ${table} differs from the file, so none was kept.`);
  }
  const count = `SELECT count(*) AS count FROM ${table}`;
  const wanted = source.get<{ count: number }>(count)?.count ?? 0;
  if ((await sql.get<{ count: number }>(count))?.count === wanted) return wanted;
  throw new Failure(`The copy of ${table} lacks rows of the file, so none was kept.`);
}

function* chunksOf(source: Database, table: string, key: string, keyOf: (row: Row) => SqlValue[]): Generator<Row[]> {
  let rows: Row[] = [];
  let bytes = 0;
  const after = `SELECT * FROM ${table} WHERE (${key}) > (${key.replace(/\w+/g, "?")}) ORDER BY ${key} LIMIT 1`;
  // One by one, because any row may be a line of many mebibytes.
  for (
    let row = source.get<Row>(`SELECT * FROM ${table} ORDER BY ${key} LIMIT 1`);
    row;
    row = source.get(after, ...keyOf(row))
  ) {
    for (const value of Object.values(row)) bytes += typeof value === "number" ? 8 : (value?.length ?? 0);
    if (rows.push(row) < CHUNK.rows && bytes < CHUNK.bytes) continue;
    yield rows;
    [rows, bytes] = [[], 0];
  }
  if (rows.length > 0) yield rows;
}

function digestOf(rows: Record<string, Value>[]): string {
  const hash = createHash("sha256");
  for (const value of rows.flatMap(Object.values))
    hash
      .update(value instanceof Uint8Array ? value : JSON.stringify(typeof value === "boolean" ? Number(value) : value))
      .update("\n");
  return hash.digest("hex");
}
