import { setImmediate as nextTurn } from "node:timers/promises";
import type { Account } from "../accounts.ts";
import { requireOwner, SessionDeleted } from "../permissions.ts";
import type { StoreOptions } from "../store.ts";
import type { Engine, Purpose, Sql } from "./engine.ts";
import type { Indexer } from "./indexer.ts";
import { tombstoneOf } from "./purge.ts";
import { createSession, markStale, type SessionRow, sessionRow } from "./sessions.ts";

const SESSIONS_AT_ONCE = 50;

/** One transaction. What it asks for besides happens once it has committed. */
export interface Change {
  sql: Sql;
  now: number;
  announce(sessionId: string): void;
  index(stream: number, sessionId: string): void;
  /** Its ending may have changed, although no line has come. */
  rejudge(session: Pick<SessionRow, "key" | "id">): Promise<void>;
}

interface Manner {
  purpose?: Purpose;
  /** The work says itself whether a reader sees a difference. */
  isQuiet?: boolean;
  vendor?: string | null;
}

type Work<Result> = (change: Change, session: SessionRow) => Promise<Result>;

/** Every write goes through here, so a client's is checked against the session's owner in its own transaction. */
export class Writer {
  constructor(
    private readonly engine: Engine,
    private readonly indexer: Indexer,
    private readonly options: StoreOptions,
    private readonly joined: Change | null = null,
  ) {}

  /** One whose writes are all part of a transaction that is under way. */
  joining(change: Change): Writer {
    return new Writer(this.engine, this.indexer, this.options, change);
  }

  /** Undefined if it does not exist yet. Throws if it is someone else's, or was deleted for good. */
  async ownSession(sql: Sql, account: Account, id: string): Promise<SessionRow | undefined> {
    const session = await sessionRow(sql, id);
    const tombstone = session ? undefined : await tombstoneOf(sql, id);
    const known = session ?? tombstone;
    if (known) requireOwner(account, id, known);
    if (tombstone?.isFinal) throw new SessionDeleted();
    return session;
  }

  /** Creates the session if it is unknown. */
  create<Result>(account: Account, id: string, { purpose, vendor }: Manner, work: Work<Result>): Promise<Result> {
    return this.write([id], purpose, async (change) => {
      const { sql, now } = change;
      const create = async (): Promise<SessionRow> =>
        createSession(
          sql,
          { id, vendor, owner: account.name, isPrivate: (await tombstoneOf(sql, id))?.isPrivate ?? false },
          now,
        );
      change.announce(id);
      return work(change, (await this.ownSession(sql, account, id)) ?? (await create()));
    });
  }

  /** Resolves to undefined if the session is unknown. */
  update<Result>(
    account: Account,
    id: string,
    { purpose, isQuiet }: Manner,
    work: Work<Result>,
  ): Promise<Result | undefined> {
    return this.write([id], purpose, async (change) => {
      const session = await this.ownSession(change.sql, account, id);
      if (session && !isQuiet) change.announce(id);
      return session && work(change, session);
    });
  }

  /** The server's own work on any number of sessions, a few to a transaction. */
  async each<Item extends { sessionId: string }>(
    items: Item[],
    work: (change: Change, item: Item) => Promise<void>,
    purpose?: Purpose,
  ): Promise<void> {
    for (let start = 0; start < items.length; start += SESSIONS_AT_ONCE) {
      if (start > 0) await nextTurn();
      const some = items.slice(start, start + SESSIONS_AT_ONCE);
      await this.write(
        some.map(({ sessionId }) => sessionId),
        purpose,
        async (change) => {
          for (const item of some) await work(change, item);
        },
      );
    }
  }

  async write<Result>(
    sessionIds: string[],
    purpose: Purpose | undefined,
    work: (change: Change) => Promise<Result>,
  ): Promise<Result> {
    if (this.joined) return work(this.joined);
    const changed = new Set<string>();
    const behind = new Map<number, string>();
    const changeIn = (sql: Sql): Change => ({
      sql,
      now: this.options.now(),
      announce: (id) => void changed.add(id),
      index: (stream, id) => void behind.set(stream, id),
      rejudge: async ({ key, id }) => void behind.set(await markStale(sql, key), id),
    });
    const result = await this.engine.transaction(sessionIds, (sql) => work(changeIn(sql)), purpose);
    for (const [stream, id] of behind) this.indexer.add(stream, id);
    for (const id of changed) this.options.onChange(id);
    return result;
  }
}
