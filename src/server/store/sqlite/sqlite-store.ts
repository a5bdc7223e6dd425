import type { Database } from "../../../base/database.ts";
import type { LiveActivity, RecapItem, SessionDetail, SessionView } from "../../../protocol/views.ts";
import type { VendorName } from "../../../vendors/names.ts";
import type { ReceivedBatch, SessionEnd, SessionStart, SubagentEvent, WhatsDone } from "../../requests.ts";
import { recapItem } from "../passages.ts";
import type {
  Direction,
  Filter,
  OpenStore,
  Presence,
  Store,
  StoredLine,
  StoreOptions,
  Stream,
  TitleRank,
} from "../store.ts";
import { Background } from "./background.ts";
import { appendLines, describeSubagent, ensureStream, hasLines, readChunk, streamRow } from "./lines.ts";
import { describeSession, listSessions } from "./listing.ts";
import { passagesAfter } from "./passages.ts";
import { discardSession, sessionsSeenBefore } from "./purge.ts";
import { recordEnd, recordStart, recordSummary, wouldClose } from "./runs.ts";
import { durably, openServerDatabase } from "./schema.ts";
import { ensureSession, noteFacts, noteSeen, sessionRow, setActivity, setTitle } from "./sessions.ts";

/** A stream of small batches rewrites its session's row only this often. */
const SEEN_EVERY_MS = 5000;
const ERASE_WAIT_MS = 1000;

/** The store in one SQLite file. */
export function sqliteStore(path: string): OpenStore {
  return async (options) => new SqliteStore(openServerDatabase(path), options);
}

class SqliteStore implements Store {
  private readonly background: Background;

  constructor(
    private readonly db: Database,
    private readonly options: StoreOptions,
  ) {
    this.background = new Background(db, options.now, options.onChange, options.log);
  }

  async recordStart(start: SessionStart, vendor: VendorName): Promise<void> {
    this.change(start.session_id, (now) => recordStart(this.db, start, vendor, now));
  }

  async recordEnd(end: SessionEnd, vendor: VendorName): Promise<boolean> {
    return durably(this.db, () => this.change(end.session_id, (now) => recordEnd(this.db, end, vendor, now)));
  }

  async appendLines(batch: ReceivedBatch): Promise<number> {
    const { session_id: id, vendor, repository } = batch;
    return this.change(id, (now) => {
      const session = ensureSession(this.db, id, now, vendor);
      const stream = ensureStream(this.db, session.key, batch.agent_id ?? null);
      if (repository || (vendor && vendor !== session.vendor)) noteFacts(this.db, session.key, batch);
      if (Math.abs(now - session.seenAt) > SEEN_EVERY_MS) noteSeen(this.db, id, now);
      this.background.index(stream.id);
      return appendLines(this.db, stream, batch);
    });
  }

  async recordSubagent({ session_id: id, agent_id, agent_type }: SubagentEvent, isStopped: boolean): Promise<void> {
    this.change(id, (now) => {
      const stream = ensureStream(this.db, ensureSession(this.db, id, now).key, agent_id);
      describeSubagent(this.db, stream, agent_type || null, isStopped);
      noteSeen(this.db, id, now);
    });
  }

  async recordTitle(id: string, title: string, rank: TitleRank): Promise<void> {
    this.change(id, (now) => setTitle(this.db, ensureSession(this.db, id, now).key, title, rank));
  }

  async recordSummary(summary: WhatsDone): Promise<boolean> {
    const session = sessionRow(this.db, summary.session_id);
    if (!session) return false;
    durably(this.db, () => this.change(summary.session_id, (now) => recordSummary(this.db, session.key, summary, now)));
    return true;
  }

  async recordSignOfLife(id: string, activity?: LiveActivity | null, waitingFor?: string | null): Promise<void> {
    const session = sessionRow(this.db, id);
    if (!session) return;
    this.change(id, (now) => {
      noteSeen(this.db, id, now);
      if (activity) setActivity(this.db, session.key, activity, waitingFor ?? null);
    });
  }

  async recordWatched(ids: Iterable<string>): Promise<void> {
    const now = this.options.now();
    this.db.transaction(() => {
      for (const id of ids) noteSeen(this.db, id, now);
    });
  }

  async deleteSession(id: string): Promise<boolean> {
    if (!this.change(id, () => discardSession(this.db, id))) return false;
    await this.background.erased(ERASE_WAIT_MS);
    return true;
  }

  async deleteSeenBefore(time: number): Promise<number> {
    const expired = sessionsSeenBefore(this.db, time);
    for (const id of expired) this.change(id, () => discardSession(this.db, id));
    if (expired.length > 0) this.background.purge();
    return expired.length;
  }

  async wouldClose(end: SessionEnd): Promise<boolean> {
    return wouldClose(this.db, end);
  }

  async vendorOf(id: string): Promise<VendorName | null> {
    return sessionRow(this.db, id)?.vendor ?? null;
  }

  async findStream(id: string, agentId: string | null): Promise<Stream | null> {
    const session = sessionRow(this.db, id);
    return (session && streamRow(this.db, session.key, agentId)) ?? null;
  }

  async readLines(stream: Stream, way: Direction, line: number, maxBytes: number): Promise<StoredLine[]> {
    return readChunk(this.db, stream.id, way, line, maxBytes);
  }

  async hasLines(stream: Stream, way: Direction, line: number): Promise<boolean> {
    return hasLines(this.db, stream.id, way, line);
  }

  waitUntilIndexed(stream: Stream, waitMs: number): Promise<void> {
    return this.background.indexed(stream.id, waitMs);
  }

  async *readRecap(stream: Stream): AsyncIterable<RecapItem[]> {
    for (let reached = 0; ; ) {
      const passages = passagesAfter(this.db, stream.id, reached);
      const last = passages.at(-1);
      if (!last) return;
      yield passages.map(recapItem);
      reached = last.id;
    }
  }

  async listSessions(filter: Filter, presence: Presence): Promise<SessionView[]> {
    return listSessions(this.db, filter, presence);
  }

  async describeSession(id: string, presence: Presence): Promise<SessionDetail | null> {
    const session = sessionRow(this.db, id);
    return session ? describeSession(this.db, session.key, presence) : null;
  }

  async checkHealth(): Promise<void> {
    this.db.get("SELECT 1 FROM sessions LIMIT 1");
  }

  async close(): Promise<void> {
    this.background.stop();
    this.db.close();
  }

  private change<Result>(id: string, work: (now: number) => Result): Result {
    const result = this.db.transaction(() => work(this.options.now()));
    this.options.onChange(id);
    return result;
  }
}
