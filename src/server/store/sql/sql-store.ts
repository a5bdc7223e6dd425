import type { CueKind } from "../../../conversation/activity.ts";
import { summaryOf } from "../../../conversation/summary.ts";
import type { SearchPage, UsageReport } from "../../../protocol/history.ts";
import type { Overview, RecapItem, SessionDetail, SessionView } from "../../../protocol/views.ts";
import {
  MAX_SUMMARY_CHARS,
  type RunStatus,
  type SessionEnd,
  type SessionStart,
  type SubagentEvent,
  storable,
  type WhatsDone,
} from "../../requests.ts";
import { type Account, type Accounts, SHARED_ACCOUNT } from "../accounts.ts";
import type { Hearing } from "../lease-rules.ts";
import { recapItem } from "../passages.ts";
import { mayRead, requireMayDelete } from "../permissions.ts";
import type {
  Direction,
  Filter,
  NewLines,
  OpenStore,
  Peers,
  Presence,
  Revisions,
  Scope,
  SearchQuery,
  Store,
  StoredLine,
  StoreOptions,
  Stream,
  TitleRank,
  UsageQuery,
  WholeSession,
} from "../store.ts";
import { usageReport } from "../usage.ts";
import { SqlAccounts } from "./accounts.ts";
import { type PlacedDigest, readDigest, readEarlierDigest } from "./digest.ts";
import type { Engine } from "./engine.ts";
import { Eraser } from "./eraser.ts";
import { findHits } from "./hits.ts";
import { Indexer } from "./indexer.ts";
import {
  dueLeases,
  extendLease,
  isNews,
  JUDGED_AT_ONCE,
  latestRuns,
  leasedRun,
  presumeEnd,
  releaseLease,
  renewLease,
} from "./leases.ts";
import { appendLines, hasLines, readChunk } from "./lines.ts";
import { listSessions } from "./listing.ts";
import { overviewOf } from "./overview.ts";
import { Packer } from "./packer.ts";
import { recapAfter } from "./passages.ts";
import { discardSession, sessionsSeenBefore, tombstoneOf } from "./purge.ts";
import { Readers } from "./readers.ts";
import { readRevisions } from "./revisions.ts";
import { recordEnd, recordStart, recordSummary, wouldClose } from "./runs.ts";
import { noteFacts, noteSeen, type SessionRow, sessionRow, setTitle } from "./sessions.ts";
import { recordCue, recordStatus, refreshActivity } from "./status.ts";
import { describeSubagent, ensureStream, streamRow } from "./streams.ts";
import { nextDueSummary, saveOwnSummary, takeDueSummary } from "./summaries.ts";
import { sumUsage } from "./usage.ts";
import { describeSession } from "./views.ts";
import { Writer } from "./writer.ts";

/** A stream of small batches rewrites its session's row only this often. */
const SEEN_EVERY_MS = 5000;
const ERASE_WAIT_MS = 1000;

export type OpenEngine = (options: StoreOptions) => Promise<Engine>;

export function sqlStore(openEngine: OpenEngine): OpenStore {
  return async (given) => {
    const engine = await openEngine(given);
    const onChange = (id: string): void => {
      given.onChange(id);
      engine.announce(id);
    };
    const options = { ...given, onChange };
    const readers = new Readers();
    const packer = new Packer(engine, options.log);
    const indexer = new Indexer(engine, readers, options, () => packer.wake());
    const shared = {
      readers,
      indexer,
      packer,
      eraser: new Eraser(engine, options.log),
      writer: new Writer(engine, indexer, options),
    };
    return new SqlStore(engine, shared, SHARED_ACCOUNT);
  };
}

/** What all accounts' views of one store have in common. */
interface Shared {
  readers: Readers;
  indexer: Indexer;
  packer: Packer;
  eraser: Eraser;
  writer: Writer;
}

class SqlStore implements Store {
  constructor(
    private readonly engine: Engine,
    private readonly shared: Shared,
    private readonly account: Account,
  ) {}

  get accounts(): Accounts {
    return new SqlAccounts(this.engine);
  }

  get peers(): Peers {
    return this.engine.peers;
  }

  get indexBacklog(): number {
    return this.shared.indexer.backlog;
  }

  as(account: Account): Store {
    return new SqlStore(this.engine, this.shared, account);
  }

  async recordStart(start: SessionStart, vendor: string): Promise<void> {
    await this.shared.writer.create(this.account, start.session_id, { vendor }, ({ sql, now }, { key }) =>
      recordStart(sql, key, start, vendor, now),
    );
  }

  recordEnd(end: SessionEnd, vendor: string): Promise<boolean> {
    return this.shared.writer.create(
      this.account,
      end.session_id,
      { vendor, purpose: "final" },
      async (change, session) => {
        await change.rejudge(session);
        return recordEnd(change.sql, session.key, end, change.now);
      },
    );
  }

  appendLines(batch: NewLines): Promise<number> {
    const { session_id: id, vendor, repository } = batch;
    return this.shared.writer.create(this.account, id, { vendor }, async ({ sql, now, index }, session) => {
      const stream = await ensureStream(sql, session.key, batch.agent_id ?? null);
      if (repository || (vendor && vendor !== session.vendor)) await noteFacts(sql, session.key, batch);
      if (Math.abs(now - session.seenAt) > SEEN_EVERY_MS) await noteSeen(sql, session.key, now);
      await renewLease(sql, await leasedRun(sql, session.key), now);
      index(stream.id, id);
      return appendLines(sql, stream, batch);
    });
  }

  async recordSubagent({ session_id: id, agent_id, agent_type }: SubagentEvent, isStopped: boolean): Promise<void> {
    await this.shared.writer.create(this.account, id, {}, async ({ sql, now }, { key }) => {
      await renewLease(sql, await leasedRun(sql, key), now);
      await describeSubagent(sql, await ensureStream(sql, key, agent_id), agent_type || null, isStopped);
      await refreshActivity(sql, this.shared.readers, key, now);
      await noteSeen(sql, key, now);
    });
  }

  async recordTitle(id: string, title: string, rank: TitleRank): Promise<void> {
    await this.shared.writer.create(this.account, id, {}, ({ sql }, { key }) => setTitle(sql, key, title, rank));
  }

  recordWhole<Session extends WholeSession>(sessions: Session[]): Promise<Session[]> {
    const { writer } = this.shared;
    const ids = sessions.map(({ id }) => id);
    return writer.write(ids, "final", async (change) => {
      const recorder = new SqlStore(this.engine, { ...this.shared, writer: writer.joining(change) }, this.account);
      const recorded: Session[] = [];
      for (const session of sessions) {
        if ((await sessionRow(change.sql, session.id)) ?? (await tombstoneOf(change.sql, session.id))) continue;
        await session.record(recorder);
        recorded.push(session);
      }
      return recorded;
    });
  }

  async recordSummary(summary: WhatsDone): Promise<boolean> {
    const isKnown = await this.shared.writer.update(
      this.account,
      summary.session_id,
      { purpose: "final" },
      async (change, session) => {
        await recordSummary(change.sql, session.key, summary, change.now);
        if (summary.status) await change.rejudge(session);
        return true;
      },
    );
    return isKnown ?? false;
  }

  async recordSignOfLife(id: string, cue?: CueKind | null, waitingFor?: string | null): Promise<void> {
    await this.shared.writer.update(this.account, id, {}, async ({ sql, now, rejudge }, session) => {
      await noteSeen(sql, session.key, now);
      await renewLease(sql, await leasedRun(sql, session.key), now);
      if (!cue) return;
      await recordCue(sql, session.key, cue, waitingFor ?? null);
      if (await refreshActivity(sql, this.shared.readers, session.key, now)) await rejudge(session);
    });
  }

  async recordStatus(id: string, status: RunStatus): Promise<void> {
    await this.shared.writer.update(this.account, id, {}, async ({ sql, now, rejudge }, session) => {
      await renewLease(sql, await leasedRun(sql, session.key, status.started_at), now);
      await recordStatus(sql, session.key, status, now);
      if ((status.activity ?? "waiting") === "waiting") await rejudge(session);
    });
  }

  async renewLease(id: string, startedAt: number | null): Promise<boolean> {
    const isKnown = await this.shared.writer.update(
      this.account,
      id,
      { isQuiet: true },
      async ({ sql, now, announce }, { key }) => {
        const run = await leasedRun(sql, key, startedAt);
        if (await renewLease(sql, run, now)) announce(id);
        return run !== undefined;
      },
    );
    return isKnown ?? false;
  }

  async recordHeard(times: ReadonlyMap<string, number>): Promise<void> {
    const heardAt = (id: string): number => times.get(id) ?? 0;
    const news = (await latestRuns(this.engine, [...times.keys()])).filter((run) =>
      isNews(run, heardAt(run.sessionId)),
    );
    await this.shared.writer.each(news, async ({ sql, announce }, { session, sessionId }) => {
      if (await renewLease(sql, await leasedRun(sql, session), heardAt(sessionId))) announce(sessionId);
    });
  }

  async recordUnlinked(id: string, wasSilent: boolean): Promise<void> {
    await this.shared.writer.each([{ sessionId: id }], async ({ sql, now, announce }) => {
      const [run] = await latestRuns(sql, [id]);
      if (run) await releaseLease(sql, run, now, wasSilent);
      if (run) announce(id);
    });
  }

  async recordWatched(ids: Iterable<string>): Promise<void> {
    await this.shared.writer.each(await latestRuns(this.engine, [...ids]), ({ sql, now }, { session }) =>
      noteSeen(sql, session, now),
    );
  }

  async deleteSession(id: string): Promise<boolean> {
    const isKnown = await this.shared.writer.write([id], "deleting", async ({ sql, announce }) => {
      const session = await sessionRow(sql, id);
      if (!session) return false;
      requireMayDelete(this.account, id, session);
      await discardSession(sql, session, true);
      announce(id);
      return true;
    });
    if (isKnown) await this.shared.eraser.erased(ERASE_WAIT_MS);
    return isKnown;
  }

  async deleteSeenBefore(time: number): Promise<number> {
    let count = 0;
    const expired = (await sessionsSeenBefore(this.engine, time)).map((sessionId) => ({ sessionId }));
    const discard: Parameters<Writer["each"]>[1] = async ({ sql, announce }, { sessionId }) => {
      const session = await sessionRow(sql, sessionId);
      if (!session || session.seenAt >= time) return;
      await discardSession(sql, session, false);
      announce(sessionId);
      count++;
    };
    await this.shared.writer.each(expired, discard, "deleting");
    this.shared.eraser.wake();
    return count;
  }

  async endLapsedRuns(hearing: Hearing): Promise<boolean> {
    const due = await dueLeases(this.engine, hearing);
    const changing = due.filter(({ expiry, expiresAt }) => expiry <= hearing.upTo || expiry > expiresAt);
    await this.shared.writer.each(changing, async ({ sql, now, announce, rejudge }, lease) => {
      if (lease.expiry > hearing.upTo) return extendLease(sql, lease);
      if (!(await presumeEnd(sql, lease, now))) return;
      await rejudge({ key: lease.session, id: lease.sessionId });
      announce(lease.sessionId);
    });
    return changing.length > 0 && due.length === JUDGED_AT_ONCE;
  }

  async nextSummaryDueAt(): Promise<number | null> {
    return (await nextDueSummary(this.engine))?.dueAt ?? null;
  }

  async writeDueSummary(signal: AbortSignal): Promise<void> {
    const { readers, writer } = this.shared;
    const due = await writer.write([], undefined, ({ sql, now }) => takeDueSummary(sql, now));
    if (!due) return;
    const { session, run, extent } = due;
    const digest = await (extent === null
      ? this.digestOf(session).then((read) => read?.digest)
      : readEarlierDigest(this.engine, readers, { session, run, extent }, signal));
    if (!digest || digest.is_partial) return;
    await writer.each([due], async ({ sql, now, announce }) => {
      await saveOwnSummary(sql, due, storable(summaryOf(digest), MAX_SUMMARY_CHARS), now);
      announce(due.sessionId);
    });
  }

  async checkWritable(id: string): Promise<void> {
    await this.shared.writer.ownSession(this.engine, this.account, id);
  }

  wouldClose(end: SessionEnd): Promise<boolean> {
    return this.engine.snapshot(async (sql) => {
      const session = await this.shared.writer.ownSession(sql, this.account, end.session_id);
      return !session || wouldClose(sql, session.key, end);
    });
  }

  async wasDeleted(id: string): Promise<boolean> {
    const tombstone = await tombstoneOf(this.engine, id);
    return tombstone !== undefined && mayRead(this.account, tombstone);
  }

  async visibleAmong(ids: string[]): Promise<string[]> {
    const rows = await this.engine.all<SessionRow>(
      `SELECT id, owner, is_private AS "isPrivate" FROM sessions WHERE id ${this.engine.dialect.isAmong}`,
      ids,
    );
    const known = new Map(rows.map((row) => [row.id, mayRead(this.account, row)]));
    const visible: string[] = [];
    for (const id of ids) if (known.get(id) ?? (await this.wasDeleted(id))) visible.push(id);
    return visible;
  }

  async vendorOf(id: string): Promise<string | null> {
    return (await this.visible(id))?.vendor ?? null;
  }

  async findStream(id: string, agentId: string | null): Promise<Stream | null> {
    const session = await this.visible(id);
    return (session && (await streamRow(this.engine, session.key, agentId))) ?? null;
  }

  readLines(stream: Stream, way: Direction, line: number, maxBytes: number, isWhole?: boolean): Promise<StoredLine[]> {
    return readChunk(this.engine, stream.id, way, line, maxBytes, isWhole);
  }

  hasLines(stream: Stream, way: Direction, line: number): Promise<boolean> {
    return hasLines(this.engine, stream.id, way, line);
  }

  readRevisions(stream: Stream, first: number, last: number): Promise<Revisions> {
    return readRevisions(this.engine, stream.id, first, last);
  }

  async waitUntilIndexed(stream: Stream, waitMs: number): Promise<void> {
    await this.shared.indexer.indexed(stream.id, waitMs);
  }

  async *readRecap(stream: Stream): AsyncIterable<RecapItem[]> {
    for (let reached = { place: -1, id: 0 }; ; ) {
      const passages = await recapAfter(this.engine, stream.id, reached);
      const last = passages.at(-1);
      if (!last) return;
      yield passages.map(recapItem);
      reached = last;
    }
  }

  listSessions(filter: Filter, presence: Presence): Promise<SessionView[]> {
    return this.engine.snapshot((sql) => listSessions(sql, filter, presence, this.account));
  }

  overview(scope: Scope, presence: Presence): Promise<Overview> {
    return this.engine.snapshot((sql) => overviewOf(sql, scope, presence, this.account));
  }

  async describeSession(id: string, presence: Presence): Promise<SessionDetail | null> {
    const session = await this.visible(id);
    const digest = session && (await this.digestOf(session.key));
    const described =
      digest && (await this.engine.snapshot((sql) => describeSession(sql, session.key, presence, this.account)));
    return described ? { ...described, ...digest } : null;
  }

  async search(query: SearchQuery, waitMs: number): Promise<SearchPage> {
    const isPartial = !(await this.shared.indexer.caughtUp(waitMs));
    return { ...(await this.engine.snapshot((sql) => findHits(sql, query, this.account))), is_partial: isPartial };
  }

  async reportUsage(query: UsageQuery, waitMs: number): Promise<UsageReport> {
    const isPartial = !(await this.shared.indexer.caughtUp(waitMs));
    return { ...usageReport(await sumUsage(this.engine, query, this.account), query), is_partial: isPartial };
  }

  checkHealth(): Promise<string | null> {
    return this.engine.checkHealth();
  }

  async close(): Promise<void> {
    const { indexer, packer, eraser } = this.shared;
    await Promise.all([indexer.stop(), packer.stop(), eraser.stop()]);
    await this.engine.close();
  }

  private async visible(id: string): Promise<SessionRow | undefined> {
    const session = await sessionRow(this.engine, id);
    return session && mayRead(this.account, session) ? session : undefined;
  }

  private digestOf(session: number): Promise<PlacedDigest | null> {
    const { readers, indexer } = this.shared;
    return readDigest(this.engine, readers, session, (stream, waitMs) => indexer.indexed(stream, waitMs));
  }
}
