import { setImmediate as nextTurn } from "node:timers/promises";
import type { Database } from "../config/database.ts";
import { messageOf } from "../config/errors.ts";
import type { Log } from "../redaction/log.ts";
import { indexStep, unindexedStreams } from "./store/indexing.ts";
import { type Passage, savePassages } from "./store/passages.ts";
import { purgeStep } from "./store/purge.ts";

/** Lines of many sessions are indexed together, well after each was acknowledged. */
const GATHER_MS = 40;
const SLICE_MS = 1;
const RETRY_MS = 5000;

/** Indexing and deleting, in slices so short that a batch never waits long. Progress is stored, so both resume. */
export class Background {
  private readonly streams: Set<number>;
  private mayPurge = true;
  private hasPurged = false;
  private timer: NodeJS.Timeout | undefined;
  private isRunning = false;
  private isStopped = false;

  constructor(
    private readonly db: Database,
    private readonly now: () => number,
    private readonly onChange: (sessionId: string) => void,
    private readonly log: Log,
  ) {
    this.streams = new Set(unindexedStreams(db));
    this.schedule(GATHER_MS);
  }

  index(stream: number): void {
    this.streams.add(stream);
    this.schedule(GATHER_MS);
  }

  purge(): void {
    this.mayPurge = true;
    this.schedule(0);
  }

  /** Resolves once the stream is indexed, or when `waitMs` is up. */
  async indexed(stream: number, waitMs: number): Promise<void> {
    await this.hurry(waitMs, () => this.streams.has(stream) && this.indexSlice([stream]));
  }

  /** Resolves once everything discarded is deleted, or when `waitMs` is up. */
  async purged(waitMs: number): Promise<void> {
    this.purge();
    await this.hurry(waitMs, () => this.purgeSlice());
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
  }

  private async hurry(waitMs: number, slice: () => boolean): Promise<void> {
    const deadline = performance.now() + waitMs;
    while (!this.isStopped && slice() && performance.now() < deadline) await nextTurn();
  }

  private schedule(delayMs: number): void {
    if (this.timer || this.isRunning || this.isStopped) return;
    this.timer = setTimeout(async () => {
      this.timer = undefined;
      this.isRunning = true;
      try {
        await this.hurry(Number.POSITIVE_INFINITY, () =>
          [this.indexSlice(this.streams), this.purgeSlice()].includes(true),
        );
        this.isRunning = false;
      } catch (error) {
        this.log(`Indexing or deleting failed, and will be tried again: ${messageOf(error)}`);
        this.isRunning = false;
        this.schedule(RETRY_MS);
      }
    }, delayMs);
  }

  /** Returns whether any stream has more to index. */
  private indexSlice(candidates: Iterable<number>): boolean {
    if (this.streams.size === 0) return false;
    const deadline = performance.now() + SLICE_MS;
    const isDone = new Map<number, boolean>();
    this.db.transaction(() => {
      const passages: Passage[][] = [];
      for (const stream of candidates) {
        const step = indexStep(this.db, stream, this.now());
        isDone.set(stream, step?.isDone ?? true);
        if (step) {
          passages.push(step.passages);
          this.onChange(step.sessionId);
        }
        if (performance.now() > deadline) break;
      }
      savePassages(this.db, passages.flat());
    });
    // Unfinished streams go to the back, so one backlog cannot starve the others.
    for (const [stream, done] of isDone) {
      this.streams.delete(stream);
      if (!done) this.streams.add(stream);
    }
    return this.streams.size > 0;
  }

  private purgeSlice(): boolean {
    if (!this.mayPurge) return false;
    this.mayPurge = purgeStep(this.db);
    // The write-ahead log still holds copies of the deleted pages.
    if (this.hasPurged && !this.mayPurge) this.db.exec("PRAGMA wal_checkpoint(TRUNCATE)");
    this.hasPurged = this.mayPurge;
    return this.mayPurge;
  }
}
