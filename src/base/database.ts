import { closeSync, constants, existsSync, openSync, statSync } from "node:fs";
import { type DatabaseFailure, explain, isBusy } from "./database-errors.ts";
import { attempt, Failure } from "./errors.ts";
import { type DatabaseSyncInstance, openSqlite, type StatementSyncInstance } from "./sqlite.ts";

export type SqlValue = string | number | Uint8Array | null;

/** Some are put together for one search. */
const MAX_STATEMENTS = 1000;

export interface DatabaseOptions {
  /** Step N takes the format from version N to N + 1. Released steps never change: add one. Null opens it for reading only. */
  migrations: readonly string[] | null;
  /** How long to wait for another process's write before failing as busy. */
  busyTimeoutMs: number;
}

/** A versioned SQLite file in WAL mode, private to this user, with cached statements and errors that users can act on. */
export class Database {
  readonly path: string;
  isInMemory = false;
  /** The last sign of corruption that any statement has met. */
  damage: DatabaseFailure | null = null;
  // A statement does not keep its database from being collected, so the handle is held here.
  private handle: DatabaseSyncInstance;
  private readonly statements = new Map<string, StatementSyncInstance>();
  private readonly inode: number | undefined;
  /** Null outside a transaction. */
  private whenCommitted: (() => void)[] | null = null;

  constructor(path: string, { migrations, busyTimeoutMs }: DatabaseOptions) {
    this.path = path;
    this.handle = this.explained(() => {
      // Only when it is missing: closing any descriptor of a file drops all of this process's locks on it.
      if (migrations && !existsSync(path)) closeSync(openSync(path, constants.O_CREAT | constants.O_RDWR, 0o600));
      return openSqlite(path, { timeout: busyTimeoutMs, readOnly: !migrations });
    });
    this.inode = inodeOf(path);
    try {
      if (migrations) this.migrate(migrations, busyTimeoutMs);
    } catch (error) {
      this.handle.close();
      throw error;
    }
  }

  get<Row>(sql: string, ...values: SqlValue[]): Row | undefined {
    // `all`, because a statement that has not run to its end would keep its read snapshot open.
    return this.all<Row>(sql, ...values)[0];
  }

  all<Row>(sql: string, ...values: SqlValue[]): Row[] {
    return this.explained(() => this.statement(sql).all(...values) as Row[]);
  }

  /** Returns how many rows changed. */
  run(sql: string, ...values: SqlValue[]): number {
    return this.explained(() => Number(this.statement(sql).run(...values).changes));
  }

  /** Returns the new row's id. */
  insert(sql: string, ...values: SqlValue[]): number {
    return this.explained(() => Number(this.statement(sql).run(...values).lastInsertRowid));
  }

  exec(sql: string): void {
    this.explained(() => this.handle.exec(sql));
  }

  /** `work` is synchronous, so no transaction can span a wait. A nested call joins the outer transaction. */
  transaction<Result>(work: () => Result): Result {
    if (this.whenCommitted) return work();
    this.exec("BEGIN IMMEDIATE");
    const effects: (() => void)[] = [];
    this.whenCommitted = effects;
    let result: Result;
    try {
      result = work();
      this.exec("COMMIT");
    } catch (error) {
      if (this.handle.isTransaction) this.handle.exec("ROLLBACK");
      throw error;
    } finally {
      this.whenCommitted = null;
    }
    for (const effect of effects) attempt(effect, undefined);
    return result;
  }

  /**
   * Puts off what a rollback could not undo until the outermost transaction has committed. The commit stands whatever
   * becomes of `effect`, so its failure is not reported, and something else must be able to make up for it.
   */
  afterCommit(effect: () => void): void {
    this.transaction(() => this.whenCommitted?.push(effect));
  }

  /** False once the file has been deleted or moved aside, after which nobody else sees what is written here. */
  isInPlace(): boolean {
    return !this.isInMemory && inodeOf(this.path) === this.inode;
  }

  /** Lets go of the file, and goes on as an empty database that only this process sees. */
  restartInMemory(): void {
    attempt(() => this.handle.close(), undefined);
    this.statements.clear();
    this.handle = openSqlite(":memory:");
    this.isInMemory = true;
  }

  setBusyTimeout(ms: number): void {
    this.exec(`PRAGMA busy_timeout = ${ms}`);
  }

  close(): void {
    this.handle.close();
  }

  private statement(sql: string): StatementSyncInstance {
    let statement = this.statements.get(sql);
    if (!statement) {
      statement = this.handle.prepare(sql);
      if (this.statements.size >= MAX_STATEMENTS) this.statements.clear();
      this.statements.set(sql, statement);
    }
    return statement;
  }

  private migrate(migrations: readonly string[], busyTimeoutMs: number): void {
    const version = (): number => this.get<{ user_version: number }>("PRAGMA user_version")?.user_version ?? 0;
    const found = version();
    if (found > migrations.length) {
      throw new Failure(
        `${this.path} has format ${found}, but this lastword knows formats up to ${migrations.length}. ` +
          "It was left untouched. Upgrade lastword.",
      );
    }
    this.exec("PRAGMA synchronous = NORMAL");
    if (found === migrations.length) return;
    this.enterWalMode(busyTimeoutMs);
    this.transaction(() => {
      for (const step of migrations.slice(version())) this.exec(step);
      this.exec(`PRAGMA user_version = ${migrations.length}`);
    });
  }

  /** SQLite skips its busy timeout when two processes switch a new file to WAL at once. */
  private enterWalMode(busyTimeoutMs: number): void {
    const deadline = Date.now() + busyTimeoutMs;
    for (;;) {
      try {
        this.exec("PRAGMA journal_mode = WAL");
        return;
      } catch (error) {
        if (!isBusy(error) || Date.now() > deadline) throw error;
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
      }
    }
  }

  private explained<Result>(work: () => Result): Result {
    try {
      return work();
    } catch (error) {
      const failure = explain(this.path, error);
      if (failure.fault === "corrupt") this.damage = failure;
      throw failure;
    }
  }
}

function inodeOf(path: string): number | undefined {
  return statSync(path, { throwIfNoEntry: false })?.ino;
}
