import type { Database, SqlValue } from "../../../base/database.ts";
import { checkRoomFor } from "../../../base/database-checks.ts";
import { faultOf } from "../../../base/database-errors.ts";
import { attempt, messageOf } from "../../../base/errors.ts";
import type { Log } from "../../../base/log.ts";
import { StoreFailure } from "../failure.ts";
import type { Dialect, Engine, Progress, Purpose, Sql, Value } from "../sql/engine.ts";
import type { Peers } from "../store.ts";
import { Health, PROBLEMS } from "./health.ts";
import { Reserve } from "./reserve.ts";
import { openServerDatabase } from "./schema.ts";
import { Scrubber } from "./scrubber.ts";
import { Words } from "./words.ts";

const FILL_EVERY_BYTES = 256 * 1024;
const MAX_VACUUMED_BYTES = 256 * 1024 * 1024;
const MIN_FREED_BYTES = 8 * 1024 * 1024;

const stored = (value: Value): SqlValue =>
  typeof value === "boolean" ? Number(value) : Array.isArray(value) ? JSON.stringify(value) : (value as SqlValue);

function rethrowWithAdvice(error: unknown): never {
  const advice = PROBLEMS[faultOf(error) ?? "statement"];
  throw advice ? new StoreFailure(messageOf(error), advice) : error;
}

/** The one connection, to whoever has it now. */
class Connection implements Sql {
  readonly dialect = Object.assign(new Words(), { isAmong: "IN (SELECT value FROM json_each(?))" });
  insertedBytes = Number.POSITIVE_INFINITY;
  longestValue = 0;

  constructor(private readonly db: Database) {}

  async get<Row>(sql: string, ...values: Value[]): Promise<Row | undefined> {
    return this.db.get(sql, ...values.map(stored));
  }

  async all<Row>(sql: string, ...values: Value[]): Promise<Row[]> {
    return this.db.all(sql, ...values.map(stored));
  }

  async run(sql: string, ...values: Value[]): Promise<number> {
    return this.db.run(sql, ...values.map(stored));
  }

  async add(sql: string, ...values: Value[]): Promise<number> {
    return this.db.insert(sql, ...values.map(stored));
  }

  async insert(table: string, rows: Value[][]): Promise<void> {
    const sql = `INSERT INTO ${table} VALUES (${rows[0]?.map(() => "?")})`;
    for (const row of rows) {
      this.db.run(sql, ...row.map(stored));
      for (const value of row) {
        if (!(value instanceof Uint8Array)) continue;
        this.insertedBytes += value.length;
        this.longestValue = Math.max(this.longestValue, value.length);
      }
    }
  }
}

/** One file, used by one server process. */
export class SqliteEngine implements Engine {
  readonly isShared = false;
  readonly peers: Peers = { noteWatched: async () => {}, stopWatchers: async () => {} };
  readonly dialect: Dialect;
  private readonly db: Database;
  private readonly connection: Connection;
  private readonly health: Health;
  private readonly reserve: Reserve;
  private readonly scrubber: Scrubber;
  private mayVacuum = true;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(path: string, log: Log) {
    this.reserve = new Reserve(path);
    if (!attempt(() => checkRoomFor(path) ?? true, false)) attempt(() => this.reserve.release(), undefined);
    this.db = openServerDatabase(path);
    this.connection = new Connection(this.db);
    this.dialect = this.connection.dialect;
    this.scrubber = new Scrubber(this.db, () => this.emptyLog());
    this.health = new Health(this.db, log);
  }

  readonly erasure = [
    (): Promise<Progress> => this.onWords((words, sql) => words.beginErasing(sql)),
    (): Promise<Progress> => this.onWords((words, sql) => words.endErasing(sql)),
    (): Promise<Progress> => this.makingRoom(async () => this.scrubber.begin()),
    (): Promise<Progress> => this.makingRoom(async () => this.scrubber.step()),
    // Meanwhile a page may have gone into the log with what has now been zeroed.
    (): Promise<Progress> => this.makingRoom(async () => (this.emptyLog() ? "done" : "blocked")),
  ];

  get<Row>(sql: string, ...values: Value[]): Promise<Row | undefined> {
    return this.snapshot((connection) => connection.get(sql, ...values));
  }

  all<Row>(sql: string, ...values: Value[]): Promise<Row[]> {
    return this.snapshot((connection) => connection.all(sql, ...values));
  }

  run(sql: string, ...values: Value[]): Promise<number> {
    return this.snapshot((connection) => connection.run(sql, ...values));
  }

  add(sql: string, ...values: Value[]): Promise<number> {
    return this.snapshot((connection) => connection.add(sql, ...values));
  }

  insert(table: string, rows: Value[][]): Promise<void> {
    return this.transaction([], (connection) => connection.insert(table, rows));
  }

  /** One at a time, so that nobody reads what is not committed. */
  snapshot<Result>(work: (sql: Sql) => Promise<Result>): Promise<Result> {
    const result = this.queue.then(() => work(this.connection)).catch(rethrowWithAdvice);
    this.queue = result.catch(() => {});
    return result;
  }

  transaction<Result>(_: string[], work: (sql: Sql) => Promise<Result>, purpose?: Purpose): Promise<Result> {
    if (purpose === "deleting" || purpose === "erasing")
      return this.makingRoom(() => this.commit(work, purpose === "deleting"));
    return this.snapshot(async () => {
      try {
        if (this.connection.insertedBytes >= FILL_EVERY_BYTES) this.fillReserve();
        return await this.commit(work, purpose === "final");
      } catch (error) {
        // The pages that a deletion has freed are of use only while the log has room, so the next try may succeed.
        if (faultOf(error) === "full") attempt(() => this.emptyLog(), false);
        throw error;
      }
    });
  }

  announce(): void {}

  async tidy(): Promise<boolean> {
    const words = this.connection.dialect;
    if (!words.mayTidy) return false;
    await this.makingRoom(async () => (await this.commit((sql) => words.tidy(sql), false))());
    return true;
  }

  /** VACUUM holds everyone up for about a second for each 100 MB that it keeps, so a larger file only reuses its room. */
  shrink(): Promise<void> {
    return this.snapshot(async () => {
      const { used, free } = this.sizes();
      if (!this.mayVacuum || used > MAX_VACUUMED_BYTES || free < Math.max(used / 2, MIN_FREED_BYTES)) return;
      // It needs room for a copy. Nothing is lost without it, and each try would hold everyone up again.
      this.mayVacuum = attempt(() => this.db.exec("PRAGMA temp_store = FILE; VACUUM") ?? true, false);
      this.db.exec("PRAGMA temp_store = MEMORY");
      this.scrubber.forget();
      attempt(() => this.emptyLog(), false);
    });
  }

  checkHealth(): Promise<string | null> {
    return this.snapshot(async () => this.health.problem());
  }

  close(): Promise<void> {
    return this.snapshot(async () => {
      this.db.close();
      this.scrubber.close();
    });
  }

  private async commit<Result>(work: (sql: Sql) => Promise<Result>, isFlushed: boolean): Promise<Result> {
    const { db } = this;
    if (isFlushed) db.exec("PRAGMA synchronous = FULL");
    try {
      db.exec("BEGIN IMMEDIATE");
      const result = await work(this.connection);
      db.exec("COMMIT");
      if (!attempt(() => this.scrubber.noteCommit() ?? true, false)) this.scrubber.forget();
      return result;
    } catch (error) {
      attempt(() => db.exec("ROLLBACK"), undefined);
      throw error;
    } finally {
      if (isFlushed) db.exec("PRAGMA synchronous = NORMAL");
    }
  }

  private async onWords(work: (words: Words, sql: Sql) => Promise<void>): Promise<Progress> {
    await this.transaction([], (sql) => work(this.connection.dialect, sql), "erasing");
    return "done";
  }

  private sizes(): { used: number; free: number } {
    return this.db.get(
      `SELECT (page_count - freelist_count) * page_size AS used, freelist_count * page_size AS free
       FROM pragma_page_count, pragma_freelist_count, pragma_page_size`,
    ) as { used: number; free: number };
  }

  private fillReserve(): void {
    const { connection, db } = this;
    connection.longestValue ||=
      db.get<{ bytes: number | null }>("SELECT max(length(body)) AS bytes FROM lines")?.bytes ?? 1;
    this.reserve.fill(this.sizes().used, connection.longestValue);
    connection.insertedBytes = 0;
  }

  /** On a full disk it gives up the reserve and empties the log, and tries again. */
  private makingRoom<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.snapshot(() =>
      work().catch((error: unknown) => {
        if (faultOf(error) !== "full") throw error;
        this.reserve.release();
        this.connection.insertedBytes = Number.POSITIVE_INFINITY;
        this.emptyLog();
        return work();
      }),
    );
  }

  /** False if another process, such as a backup, still reads from it. */
  private emptyLog(): boolean {
    return this.db.get<{ busy: number }>("PRAGMA wal_checkpoint(TRUNCATE)")?.busy === 0;
  }
}
