import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import type { StoreOptions } from "../store.ts";
import { Chore } from "./chore.ts";
import type { Engine } from "./engine.ts";
import { type Backlog, backlogOf, indexStep, outdatedStream, unindexedStreams } from "./indexing.ts";
import { type NewPassage, savePassages } from "./passages.ts";
import type { Readers } from "./readers.ts";

/**
 * Lines of many sessions are indexed together, well after each was acknowledged. Live sessions must hardly be held up.
 * A backlog is cheapest in few commits, because each adds a segment to the search index.
 */
const PACE = { live: { gatherMs: 40, sliceMs: 1 }, backlog: { gatherMs: 300, sliceMs: 25 } };
/** From one step, more than a live session has. */
const BACKLOG_PASSAGES = 16;
const BACKLOG_LASTS_MS = 1000;
/** A stream that is left half read keeps its reader in memory until its next turn. */
const STEPS_IN_A_ROW = 4;
const POLL_MS = 15;
/** A stream that stays behind for this long was left by a process that has died. */
const ABANDONED_MS = 3000;

/** Has the reader go through stored lines. Progress is stored with its results, so each line is indexed once, by any process. */
export class Indexer {
  /** With their sessions' ids, the longest waiting first. Each process has those that it has stored lines for. */
  private readonly streams = new Map<number, string>();
  /** Streams that another version of the reader has read are taken one at a time, the latest first. This is the one. */
  private outdated: number | undefined = Number.MAX_SAFE_INTEGER;
  /** How far each stream that was behind had got at the last look. Null before the first, which takes them all. */
  private lastLook: Map<number, number> | null = null;
  private isLookDue = true;
  private backlogUntil = 0;
  private readonly chore: Chore;
  private readonly timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly engine: Engine,
    private readonly readers: Readers,
    private readonly options: StoreOptions,
    private readonly onIndexed: () => void,
  ) {
    this.chore = new Chore("Indexing", () => this.slice(), options.log);
    this.chore.schedule(PACE.live.gatherMs);
    if (engine.isShared)
      this.timer = setInterval(() => {
        this.isLookDue = true;
        this.chore.schedule(0);
      }, ABANDONED_MS);
  }

  add(stream: number, sessionId: string): void {
    this.streams.set(stream, sessionId);
    this.chore.schedule(this.pace.gatherMs);
  }

  /** Takes this stream out of turn. Resolves to whether it has been indexed within `waitMs`. */
  async indexed(stream: number, waitMs: number): Promise<boolean> {
    const deadline = performance.now() + waitMs;
    const backlog = await backlogOf(this.engine, stream);
    while (backlog && !(await this.index([[stream, backlog.sessionId]]))) {
      if (this.chore.isStopped || performance.now() > deadline) return false;
      await nextTurn();
    }
    return true;
  }

  /** Resolves to whether the lines that are stored by now have been indexed within `waitMs`. */
  async caughtUp(waitMs: number): Promise<boolean> {
    const deadline = performance.now() + waitMs;
    const targets = new Map((await unindexedStreams(this.engine)).map(({ id, lastLine }) => [id, lastLine]));
    if (targets.size > 0) this.chore.hurry();
    const isShort = ({ id, indexedLine }: Backlog): boolean => indexedLine < (targets.get(id) ?? -1);
    const isBehind = async (): Promise<boolean> =>
      this.outdated !== undefined || (targets.size > 0 && (await unindexedStreams(this.engine)).some(isShort));
    while (await isBehind()) {
      if (this.chore.isStopped || performance.now() > deadline) return false;
      await sleep(POLL_MS);
    }
    return true;
  }

  get backlog(): number {
    return this.streams.size;
  }

  stop(): Promise<void> {
    clearInterval(this.timer);
    return this.chore.stop();
  }

  private get pace(): typeof PACE.live {
    return performance.now() < this.backlogUntil ? PACE.backlog : PACE.live;
  }

  private async slice(): Promise<boolean> {
    if (this.isLookDue) await this.takeAbandoned();
    if (this.streams.size === 0 && !(await this.takeOutdated())) {
      this.onIndexed();
      return this.engine.tidy();
    }
    await this.index(this.streams);
    await this.engine.tidy();
    return true;
  }

  /** Takes a step in as many of the candidates as there is time for. Resolves to whether those are done. */
  private async index(candidates: Iterable<[number, string]>): Promise<boolean> {
    const { engine, readers, options } = this;
    const [first] = candidates;
    if (!first) return true;
    const unfinished = new Map<number, string>();
    const changed: string[] = [];
    const work: Parameters<Engine["transaction"]>[1] = async (sql) => {
      const start = performance.now();
      const passages: NewPassage[] = [];
      // A shared database is locked by session, so there a transaction has one.
      for (const [stream, sessionId] of engine.isShared ? [first] : candidates) {
        this.streams.delete(stream);
        unfinished.set(stream, sessionId);
        let step = await indexStep(sql, readers, stream, options.now());
        for (let steps = 1; step?.isDone === false && steps < STEPS_IN_A_ROW; steps++) {
          // A line may replace the passages of earlier ones, and looks for them in the store.
          await savePassages(sql, [...passages.splice(0), ...step.passages]);
          step = await indexStep(sql, readers, stream, options.now());
        }
        if (step?.isDone !== false) finished.push(stream);
        for (const passage of step?.passages ?? []) passages.push(passage);
        if (step) changed.push(sessionId);
        if (step && step.passages.length >= BACKLOG_PASSAGES) this.backlogUntil = start + BACKLOG_LASTS_MS;
        if (performance.now() > start + this.pace.sliceMs) break;
      }
      await savePassages(sql, passages);
    };
    const finished: number[] = [];
    try {
      await engine.transaction([first[1]], work, "derived");
      for (const stream of finished) unfinished.delete(stream);
      for (const sessionId of changed) options.onChange(sessionId);
      this.onIndexed();
      return unfinished.size === 0;
    } finally {
      // They go to the back, so one backlog cannot starve the others.
      for (const [stream, sessionId] of unfinished) this.add(stream, sessionId);
    }
  }

  private async takeAbandoned(): Promise<void> {
    const behind = await unindexedStreams(this.engine);
    for (const { id, sessionId, indexedLine } of behind)
      if (!this.lastLook || this.lastLook.get(id) === indexedLine) this.streams.set(id, sessionId);
    this.lastLook = new Map(behind.map(({ id, indexedLine }) => [id, indexedLine]));
    this.isLookDue = false;
  }

  private async takeOutdated(): Promise<boolean> {
    const stream = this.outdated === undefined ? undefined : await outdatedStream(this.engine, this.outdated);
    this.outdated = stream?.id;
    if (stream) this.streams.set(stream.id, stream.sessionId);
    return stream !== undefined;
  }
}
