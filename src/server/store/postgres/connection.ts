import pg from "pg";
import { errorCode, messageOf } from "../../../base/errors.ts";
import { StoreFailure } from "../failure.ts";
import type { Dialect, Sql, Value } from "../sql/engine.ts";
import { tsvectors } from "./words.ts";

const ROWS_AT_ONCE = 500;
/** By SQLSTATE's class: the fault of a statement or of its data, and not of the database. */
const OWN_FAULT = /^(2[23]|42(?!501)|54)/;
const { INT8, NUMERIC } = pg.types.builtins;

export const UNAVAILABLE = "The server cannot use its database. Nothing is lost: try again later.";

export function configOf(url: string): pg.PoolConfig {
  const types = new pg.TypeOverrides();
  for (const type of [INT8, NUMERIC]) types.setTypeParser(type, Number);
  return {
    connectionString: url,
    types,
    application_name: "lastword",
    keepAlive: true,
    connectionTimeoutMillis: 5000,
    statement_timeout: 30_000,
    query_timeout: 35_000,
    // A server that is frozen must not keep a session locked.
    idle_in_transaction_session_timeout: 15_000,
  };
}

/** For messages: the URL without its password and parameters. */
export function nameOf(url: string): string {
  return `The database ${url.replace(/\/\/[^/]*@/, "//").replace(/\?.*/s, "")}`;
}

export function explain(url: string, error: unknown): unknown {
  if (error instanceof pg.DatabaseError && OWN_FAULT.test(error.code ?? "")) return error;
  return new StoreFailure(`${nameOf(url)} cannot be used: ${messageOf(error) || errorCode(error)}.`, UNAVAILABLE);
}

const prepared = new Map<string, { name: string; text: string }>();

function statementOf(sql: string): { name: string; text: string } {
  let count = 0;
  const statement = prepared.get(sql) ?? {
    name: `s${prepared.size}`,
    text: sql.replace(/\?(\d*)/g, (_, number) => `$${number || ++count}`),
  };
  prepared.set(sql, statement);
  return statement;
}

/** The pool, or one of its connections. */
export class Connection implements Sql {
  readonly dialect: Dialect = { ...tsvectors, isAmong: "= ANY(?)" };

  constructor(
    protected readonly url: string,
    private readonly target: pg.Pool | pg.ClientBase,
  ) {}

  async get<Row>(sql: string, ...values: Value[]): Promise<Row | undefined> {
    return (await this.all<Row>(sql, ...values))[0];
  }

  async all<Row>(sql: string, ...values: Value[]): Promise<Row[]> {
    return (await this.query({ ...statementOf(sql), values })).rows;
  }

  async run(sql: string, ...values: Value[]): Promise<number> {
    return (await this.query({ ...statementOf(sql), values })).rowCount ?? 0;
  }

  async add(sql: string, ...values: Value[]): Promise<number> {
    return ((await this.get(`${sql} RETURNING id`, ...values)) as { id: number }).id;
  }

  async insert(table: string, rows: Value[][]): Promise<void> {
    for (let start = 0; start < rows.length; start += ROWS_AT_ONCE) {
      const some = rows.slice(start, start + ROWS_AT_ONCE);
      const tuples = some.map((row, index) => `(${row.map((_, column) => `$${index * row.length + column + 1}`)})`);
      const text = `INSERT INTO ${table} VALUES ${tuples}`;
      // A statement for each number of rows would pile up.
      await this.query({ ...(some.length <= 4 ? statementOf(text) : { text }), values: some.flat() });
    }
  }

  /** Any number of statements, with no values. */
  execute(statements: string): Promise<unknown> {
    return this.query({ text: statements });
  }

  private query(config: pg.QueryConfig): Promise<pg.QueryResult> {
    return this.target.query(config).catch((error: unknown) => Promise.reject(explain(this.url, error)));
  }
}
