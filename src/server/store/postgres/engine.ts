import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { messageOf } from "../../../base/errors.ts";
import { StoreFailure } from "../failure.ts";
import type { Engine, Purpose, Sql } from "../sql/engine.ts";
import type { StoreOptions } from "../store.ts";
import { Connection, configOf, explain, nameOf, UNAVAILABLE } from "./connection.ts";
import { PostgresPeers } from "./peers.ts";
import { migrate } from "./schema.ts";

const CONNECTIONS = 10;
const HEALTH_MS = 3000;
/** No session has this id. */
export const WHOLE_DATABASE = " ";

type Options = Pick<StoreOptions, "log" | "onChange" | "onStop">;

const lockOf = (sessionId: string): bigint => createHash("sha256").update(sessionId).digest().readBigUInt64BE() >> 1n;

/** A database that any number of server processes share. Transactions on a session take turns by its advisory lock. */
export class PostgresEngine extends Connection implements Engine {
  readonly isShared = true;
  /** Deleted rows are overwritten in PostgreSQL's own time. */
  readonly erasure = [];
  readonly peers: PostgresPeers;

  private constructor(
    url: string,
    private readonly pool: pg.Pool,
    private readonly options: Options,
  ) {
    super(url, pool);
    this.peers = new PostgresPeers(url, this, options);
    // A connection that breaks is dropped, and whoever was using it has the error.
    pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  }

  static async open(url: string, options: Options): Promise<PostgresEngine> {
    const engine = new PostgresEngine(
      url,
      new pg.Pool({ ...configOf(url), max: CONNECTIONS, idleTimeoutMillis: 60_000 }),
      options,
    );
    try {
      await engine.transaction([WHOLE_DATABASE], (sql) =>
        migrate(sql, (statements) => sql.execute(statements), nameOf(url)),
      );
      await engine.peers.listen();
      return engine;
    } catch (error) {
      await engine.close();
      throw error;
    }
  }

  transaction<Result>(
    sessionIds: string[],
    work: (sql: Connection) => Promise<Result>,
    purpose?: Purpose,
  ): Promise<Result> {
    // In one order everywhere, so that no two wait for each other.
    const locks = sessionIds.toSorted().map((id) => `SELECT pg_advisory_xact_lock(${lockOf(id)})`);
    const settings = purpose === "derived" || purpose === "erasing" ? ["SET LOCAL synchronous_commit = off"] : [];
    return this.within(["BEGIN ISOLATION LEVEL READ COMMITTED", ...settings, ...locks].join("; "), work);
  }

  /** What is best for one search or filter is not for the next, so these are planned each time. */
  snapshot<Result>(work: (sql: Sql) => Promise<Result>): Promise<Result> {
    return this.within(
      "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL jit = off",
      work,
    );
  }

  announce(sessionId: string): void {
    this.peers.announce(sessionId);
  }

  async tidy(): Promise<boolean> {
    return false;
  }

  async shrink(): Promise<void> {}

  /** It tries a write, which a replica or a read-only database refuses. */
  async checkHealth(): Promise<string | null> {
    const over = new AbortController();
    const late = sleep(HEALTH_MS, `It gave no answer in ${HEALTH_MS / 1000} s.`, over).catch(() => null);
    const fault = await Promise.race([
      this.run("DELETE FROM passes WHERE hash = ''").then(() => null, messageOf),
      late,
    ]);
    over.abort();
    if (fault !== null) this.options.log(fault);
    return fault !== null
      ? UNAVAILABLE
      : this.peers.isListening
        ? null
        : "The server cannot hear the other servers. It keeps trying.";
  }

  async close(): Promise<void> {
    await Promise.race([Promise.all([this.peers.close(), this.pool.end()]), sleep(HEALTH_MS, null, { ref: false })]);
  }

  private async within<Result>(begin: string, work: (sql: Connection) => Promise<Result>): Promise<Result> {
    const client = await this.pool.connect().catch((error: unknown) => Promise.reject(explain(this.url, error)));
    const sql = new Connection(this.url, client);
    let isBroken = false;
    try {
      await sql.execute(begin);
      const result = await work(sql);
      await sql.execute("COMMIT");
      return result;
    } catch (error) {
      isBroken = error instanceof StoreFailure || (await sql.execute("ROLLBACK").then(() => false, Boolean));
      throw error;
    } finally {
      client.release(isBroken);
    }
  }
}
