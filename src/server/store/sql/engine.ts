// What this folder needs of a database. Its SQL is the part that SQLite and PostgreSQL share, with `?` or `?1` for values.

import type { Peers } from "../store.ts";

/** A list is for `Dialect.isAmong`. */
export type Value = string | number | boolean | Uint8Array | null | readonly (string | number)[];

/** SQLite reads a boolean back as 0 or 1. */
export type Flag = boolean | number;

export interface Sql {
  readonly dialect: Dialect;
  get<Row>(sql: string, ...values: Value[]): Promise<Row | undefined>;
  all<Row>(sql: string, ...values: Value[]): Promise<Row[]>;
  /** Resolves to how many rows changed. */
  run(sql: string, ...values: Value[]): Promise<number>;
  /** `table` may name columns. */
  insert(table: string, rows: Value[][]): Promise<void>;
  /** Runs an INSERT of one row, and resolves to its `id`. On SQLite, RETURNING would take three times as long. */
  add(sql: string, ...values: Value[]): Promise<number>;
}

export interface Dialect {
  /** Follows an expression, and takes one list. */
  isAmong: string;
  /** The search index, by passage. */
  addWords(sql: Sql, texts: ReadonlyMap<number, string>): Promise<void>;
  removeWords(sql: Sql, passages: number[]): Promise<void>;
  /** A query for the passages that have all the terms: their `passage`, and if ranked a `score`, of which lower is better. */
  matching(sql: Sql, terms: string[], isRanked: boolean): Promise<Clause>;
}

export interface Clause {
  sql: string;
  values: Value[];
}

/**
 * Any commit survives the server's death. `final` also survives a power cut, for what no watcher would send again.
 * `derived` can be made again from the lines. `deleting` is final and must work on a full disk, and so must `erasing`, which is redone if it is lost.
 */
export type Purpose = "final" | "derived" | "deleting" | "erasing";

export type Progress = "done" | "more" | "blocked";

export interface Engine extends Sql {
  /** Other server processes use it too. */
  readonly isShared: boolean;
  readonly peers: Peers;
  /**
   * No other transaction on any of these sessions runs meanwhile. `work` waits for nothing but the `Sql` that it is given,
   * which on SQLite keeps it within one turn of the event loop.
   */
  transaction<Result>(sessionIds: string[], work: (sql: Sql) => Promise<Result>, purpose?: Purpose): Promise<Result>;
  /** Reads as of one moment. */
  snapshot<Result>(work: (sql: Sql) => Promise<Result>): Promise<Result>;
  /** Tells the other processes that a session has changed. */
  announce(sessionId: string): void;
  /** Does a little of the search index's upkeep, and resolves to whether there was any. */
  tidy(): Promise<boolean>;
  /** Gives the disk back the room that compressing has freed, where that is quick enough. */
  shrink(): Promise<void>;
  /** The steps that take deleted rows' traces out of its files. Each is repeated until it is done, and `tidy` runs between them. */
  readonly erasure: (() => Promise<Progress>)[];
  checkHealth(): Promise<string | null>;
  close(): Promise<void>;
}

export const clause = (sql: string, ...values: Value[]): Clause => ({ sql, values });

export function allOf(...conditions: (Clause | false | null)[]): Clause {
  const given = conditions.filter((condition) => !!condition);
  return { sql: given.map(({ sql }) => sql).join(" AND "), values: given.flatMap(({ values }) => values) };
}
