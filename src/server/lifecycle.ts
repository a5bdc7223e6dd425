import type { Database } from "../base/database.ts";
import type { Log } from "../base/log.ts";
import type { LiveActivity } from "../protocol/views.ts";
import type { VendorName } from "../vendors/names.ts";
import { Changes } from "./changes.ts";
import type { Limits } from "./limits.ts";
import { unknownSession } from "./refusal.ts";
import type { ReceivedBatch, SessionEnd, SessionStart, SubagentEvent, WhatsDone } from "./requests.ts";
import { Background } from "./store/sqlite/background.ts";
import { appendLines, ensureStream, streamRow } from "./store/sqlite/lines.ts";
import { discardSession, sessionsSeenBefore } from "./store/sqlite/purge.ts";
import { recordEnd, recordStart, recordSummary, wouldClose } from "./store/sqlite/runs.ts";
import { durably } from "./store/sqlite/schema.ts";
import { ensureSession, noteFacts, noteSeen, sessionRow, setActivity, setTitle } from "./store/sqlite/sessions.ts";
import { Watchers } from "./watchers.ts";

/** A stream of small batches rewrites its session's row only this often. */
const SEEN_EVERY_MS = 5000;
const PURGE_WAIT_MS = 1000;

/** Every change to the record, whether it came by hub or by HTTP. A method returns only once its change is committed. */
export class Recorder {
  readonly watchers = new Watchers();
  readonly changes = new Changes();
  readonly background: Background;
  private readonly queues = new Map<string, Promise<unknown>>();

  constructor(
    readonly db: Database,
    readonly limits: Limits,
    readonly now: () => number,
    readonly log: Log,
  ) {
    this.background = new Background(db, now, (id) => this.changes.note(id), log);
  }

  start(start: SessionStart, vendor: VendorName): Promise<void> {
    return this.inTurn(start.session_id, async () => {
      this.commit(start.session_id, () => recordStart(this.db, start, vendor, this.now()));
    });
  }

  /** Resolves to whether the ended run still needs its summary. */
  end(end: SessionEnd, vendor: VendorName): Promise<boolean> {
    const id = end.session_id;
    return this.inTurn(id, async () => {
      if (wouldClose(this.db, end)) await this.watchers.stop(id, end.reason || "other", this.limits.drainMs);
      this.changes.note(id);
      return durably(this.db, () => recordEnd(this.db, end, vendor, this.now()));
    });
  }

  remove(id: string): Promise<void> {
    return this.inTurn(id, async () => {
      // A watcher that went on streaming would bring the session back.
      await this.watchers.stop(id, "deleted", this.limits.drainMs);
      if (!this.commit(id, () => discardSession(this.db, id))) throw unknownSession(id);
      await this.background.erased(PURGE_WAIT_MS);
    });
  }

  /** Returns how many lines were new. */
  append(batch: ReceivedBatch): number {
    const { session_id: id, vendor, repository } = batch;
    return this.commit(id, () => {
      const now = this.now();
      const session = ensureSession(this.db, id, now, vendor);
      const stream = ensureStream(this.db, session.key, batch.agent_id ?? null);
      if (repository || (vendor && vendor !== session.vendor)) noteFacts(this.db, session.key, batch);
      if (Math.abs(now - session.seenAt) > SEEN_EVERY_MS) noteSeen(this.db, id, now);
      this.background.index(stream.id);
      return appendLines(this.db, stream, batch);
    });
  }

  /** Null for an unknown session, and -1 before a stream's first line. */
  lastLine(id: string, agentId: string | null): number | null {
    const session = sessionRow(this.db, id);
    return session ? (streamRow(this.db, session.key, agentId)?.lastLine ?? -1) : null;
  }

  subagent({ session_id: id, agent_id, agent_type }: SubagentEvent, isStopped: boolean): void {
    this.commit(id, () => {
      const stream = ensureStream(this.db, ensureSession(this.db, id, this.now()).key, agent_id);
      const sql = "UPDATE streams SET agent_type = coalesce(?, agent_type), is_stopped = ? WHERE id = ?";
      this.db.run(sql, agent_type || null, Number(isStopped), stream.id);
      noteSeen(this.db, id, this.now());
    });
  }

  title(id: string, title: string, rank: number): void {
    this.commit(id, () => setTitle(this.db, ensureSession(this.db, id, this.now()).key, title, rank));
  }

  /** A sign of life from a session's machine, with what the agent is doing if the sign says so. */
  heard(id: string, activity: LiveActivity | null = null, waitingFor: string | null = null): void {
    const session = sessionRow(this.db, id);
    if (!session) return;
    this.commit(id, () => {
      noteSeen(this.db, id, this.now());
      if (activity) setActivity(this.db, session.key, activity, waitingFor);
    });
  }

  summary(summary: WhatsDone): void {
    const session = sessionRow(this.db, summary.session_id);
    if (!session) throw unknownSession(summary.session_id);
    durably(this.db, () => recordSummary(this.db, session.key, summary, this.now()));
    this.changes.note(summary.session_id);
  }

  /** Notes which sessions are still watched, so a crash does not make them lost, then applies the retention period. */
  sweep(retentionDays: number): void {
    const now = this.now();
    this.db.transaction(() => {
      for (const id of this.watchers.watchedSessions()) noteSeen(this.db, id, now);
    });
    if (retentionDays === 0) return;
    const expired = sessionsSeenBefore(this.db, now - retentionDays * 24 * 3_600_000);
    if (expired.length === 0) return;
    for (const id of expired) this.commit(id, () => discardSession(this.db, id));
    this.log(`Deleting ${expired.length} sessions not heard from for ${retentionDays} days.`);
    this.background.purge();
  }

  async close(): Promise<void> {
    this.background.stop();
    await Promise.all(this.queues.values());
    this.db.close();
  }

  private commit<Result>(id: string, work: () => Result): Result {
    this.changes.note(id);
    return this.db.transaction(work);
  }

  /** An end may wait for a drain, and the next run's start must not overtake it meanwhile. */
  private inTurn<Result>(id: string, work: () => Promise<Result>): Promise<Result> {
    const result = (this.queues.get(id) ?? Promise.resolve()).then(work);
    const settled: Promise<unknown> = result
      .catch(() => {})
      .then(() => this.queues.get(id) === settled && this.queues.delete(id));
    this.queues.set(id, settled);
    return result;
  }
}
