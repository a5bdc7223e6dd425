import { statSync } from "node:fs";
import { attempt } from "../../base/errors.ts";
import { Reader } from "../../conversation/reader.ts";
import type { Conversation } from "../../conversation/state.ts";
import { type Checkpoint, Tailer } from "../../transcript/tailer.ts";
import type { Vendor } from "../../vendors/vendor.ts";
import { savedReading, saveReading } from "../store/readings.ts";

const CHUNK = { maxLines: 50, maxBytes: 128 * 1024 };
/** Reading this much takes a few milliseconds, which is less than a save would cost over time. */
const SAVE_AFTER_BYTES = 512 * 1024;
const BACKLOG_SAVE_BYTES = 16 * 1024 * 1024;

export interface Limits {
  /** Where the run ends in the file, once it has ended. The writer is then done. */
  until?: number;
  /** How much one call may read. */
  budget?: number;
}

/** Keeps the reader up with one transcript, from where it or another process has got to. */
export class Follower {
  /** False if the last call ran out of its budget. */
  isComplete = true;
  /** Why the file could not be read the last time, if it could not. */
  problem: unknown = null;
  private reader: Reader;
  private checkpoint: Checkpoint | null;
  private unsavedBytes = 0;
  private version = "";

  constructor(
    private readonly vendor: Vendor,
    private readonly sessionId: string,
    private readonly agentId: string,
  ) {
    const saved = savedReading(sessionId, agentId);
    this.reader = this.newReader(saved?.state);
    this.checkpoint = saved?.checkpoint ?? null;
  }

  get state(): Conversation {
    return this.reader.state;
  }

  catchUp(path: string, { until, budget = Number.POSITIVE_INFINITY }: Limits): void {
    const stats = attempt(() => statSync(path, { throwIfNoEntry: false }), undefined);
    const version = `${path} ${stats?.ino} ${stats?.size} ${stats?.mtimeMs} ${until}`;
    if (version === this.version) return;
    if (until !== undefined && (this.checkpoint?.offset ?? 0) > until)
      [this.reader, this.checkpoint] = [this.newReader(), null];
    const tailer = new Tailer("", this.checkpoint);
    try {
      tailer.retarget(path, this.vendor.earlierTranscripts);
      this.isComplete = this.readFrom(tailer, until, budget);
      this.version = this.isComplete ? version : "";
      this.problem = null;
    } catch (error) {
      this.problem = error;
      this.version = "";
    } finally {
      tailer.close();
    }
    this.saveIfDue();
  }

  private readFrom(tailer: Tailer, until: number | undefined, budget: number): boolean {
    for (let read = 0; read < budget; ) {
      const chunk = tailer.read({ ...CHUNK, until, final: until !== undefined });
      if (chunk.rebased?.offset === 0) this.reader.startFile();
      for (const [index, { text }] of chunk.lines.entries()) this.reader.read(text, chunk.ends[index] ?? 0);
      tailer.advance(chunk);
      this.checkpoint = chunk.next;
      this.unsavedBytes += chunk.bytes;
      read += chunk.bytes || CHUNK.maxBytes;
      if (chunk.atEnd) return true;
    }
    return false;
  }

  private saveIfDue(): void {
    const { checkpoint, state } = this;
    const isDue = this.unsavedBytes >= (this.isComplete ? SAVE_AFTER_BYTES : BACKLOG_SAVE_BYTES);
    // Half of a record that is spread over lines has not been masked.
    if (!isDue || !checkpoint || (state.spread !== null && state.spread !== "between")) return;
    saveReading(this.sessionId, this.agentId, { checkpoint, state });
    this.unsavedBytes = 0;
  }

  private newReader(state?: Conversation): Reader {
    return new Reader(this.vendor, this.agentId ? "" : this.sessionId, state);
  }
}
