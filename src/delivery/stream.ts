import { messageOf } from "../base/errors.ts";
import { Channel, type Route, type StreamId } from "../client/channel.ts";
import { Refused } from "../client/errors.ts";
import type { LinkListener } from "../client/hub-link.ts";
import { gapMarker, type Repository } from "../protocol/wire.ts";
import type { Drain } from "../sessions/model/record.ts";
import { startingAt } from "../transcript/checkpoint.ts";
import { sizeOf } from "../transcript/scan.ts";
import { type Checkpoint, type Chunk, type Gap, type Line, Tailer } from "../transcript/tailer.ts";
import { sessionRefused } from "./refused-session.ts";

const MAX_BATCH_LINES = 100;

export interface StreamHost extends LinkListener {
  vendor: string;
  /** Throws unless this process may still send. */
  checkOwnership(): void;
  earlierTranscripts?(path: string): string[];
  /** Commits progress. */
  save(checkpoint: Checkpoint, gaps: Gap[]): Promise<void>;
}

export interface Source {
  path: string;
  /** Null while the stream is open-ended. Asked at the moment of reading: the run may end while we connect. */
  drain(): Drain | null;
  repository: Repository | null;
}

/** Sends one transcript in order, one batch at a time. A line that is skipped can never be filled in. */
export class Stream {
  readonly channel: Channel;
  private readonly route: Route;
  private readonly id: StreamId;
  private readonly host: StreamHost;
  private readonly tailer: Tailer;
  private saved: Checkpoint | null;
  private maxLines = MAX_BATCH_LINES;
  private sentRepository = "null";

  constructor(route: Route, id: StreamId, checkpoint: Checkpoint | null, host: StreamHost) {
    this.channel = new Channel(route, id, host);
    this.route = route;
    this.id = id;
    this.host = host;
    this.tailer = new Tailer("", checkpoint);
    this.saved = checkpoint;
  }

  async connect(signal: AbortSignal): Promise<void> {
    const wanted = await this.channel.connect(signal);
    if (wanted !== null) this.tailer.resumeAt(wanted);
  }

  /** Sends at most one batch. Returns whether there is more to do at once. */
  async step(source: Source, signal: AbortSignal): Promise<boolean> {
    this.tailer.retarget(source.path, this.host.earlierTranscripts);
    if (!this.channel.isConnected) this.tailer.takeHold();
    await this.connect(signal);
    const drain = source.drain();
    const chunk = this.read(drain);
    if (!chunk) {
      if (drain) await this.noteLoss(0);
      return false;
    }
    // The run may have ended between asking and reading, and the chunk then holds the next run's lines.
    if (!drain && chunk.lines.length > 0 && source.drain()) return true;
    if (chunk.rebased)
      await this.save(
        chunk.rebased,
        chunk.gaps.filter(({ cause }) => cause === "rewritten"),
      );
    const gaps = await this.sendOrSetAside(chunk, source.repository, signal);
    if (!gaps) return true;
    const hasMoved = chunk.next.offset !== (this.saved?.offset ?? 0) || chunk.next.line !== (this.saved?.line ?? 0);
    if (hasMoved || gaps.length > 0) await this.save(chunk.next, gaps);
    this.tailer.advance(chunk);
    if (!chunk.atEnd) return true;
    const unread = (drain?.seenBytes ?? 0) - chunk.next.offset;
    if (unread > 0 && sizeOf(source.path) === 0) await this.noteLoss(unread);
    return false;
  }

  close(): void {
    this.channel.reset();
    this.tailer.close();
  }

  private read(drain: Drain | null): Chunk | null {
    try {
      return this.tailer.read({ maxLines: this.maxLines, maxBytes: this.channel.batchBytes, ...drain });
    } catch (error) {
      this.route.log(messageOf(error));
      return null;
    }
  }

  /** A transcript that is gone or cannot be read is a gap, and does not keep its session from ending. */
  private noteLoss(bytes: number): Promise<void> {
    const at = this.saved ?? startingAt(0, 0);
    return this.save(at, [{ number: at.line, cause: "unreadable", bytes }]);
  }

  /** Returns the chunk's gaps once it is dealt with, or null if it must be read again. A refused batch is bisected. */
  private async sendOrSetAside(
    chunk: Chunk,
    repository: Repository | null,
    signal: AbortSignal,
  ): Promise<Gap[] | null> {
    const { lines, bytes, gaps } = chunk;
    try {
      if (!(await this.send(lines, bytes, repository, signal))) return null;
      this.maxLines = Math.min(MAX_BATCH_LINES, this.maxLines + Math.ceil(this.maxLines / 2));
      return gaps;
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      const [line, second] = lines;
      this.maxLines = Math.max(1, lines.length >> 1);
      // The repository goes only once, so that it cannot get a good line refused.
      const hadRepository = repository !== null && JSON.stringify(repository) !== this.sentRepository;
      if (hadRepository) this.sentRepository = JSON.stringify(repository);
      if (!line || second || hadRepository) return null;
      if (!(await this.sendMarker(line.number, bytes, signal))) return null;
      this.route.log(`Line ${line.number} is a gap. ${error.message}`);
      return [...gaps, { number: line.number, cause: "refused", bytes }];
    }
  }

  /** If even the marker is refused, the line was not at fault. */
  private async sendMarker(number: number, bytes: number, signal: AbortSignal): Promise<boolean> {
    const text = gapMarker("refused", bytes);
    try {
      return await this.send([{ number, text }], text.length, null, signal);
    } catch (error) {
      throw error instanceof Refused ? sessionRefused(this.host.vendor, error) : error;
    }
  }

  private async send(
    lines: Line[],
    bytes: number,
    repository: Repository | null,
    signal: AbortSignal,
  ): Promise<boolean> {
    const described = JSON.stringify(repository);
    const isNews = repository !== null && described !== this.sentRepository;
    if (lines.length === 0 && !(isNews && this.sentRepository !== "null")) return true;
    this.host.checkOwnership();
    const batch = {
      session_id: this.id.sessionId,
      agent_id: this.id.agentId,
      lines: lines.map(({ text }) => text),
      line_numbers: lines.map(({ number }) => number),
      repository: isNews ? repository : null,
      vendor: this.host.vendor,
    };
    const isSent = await this.channel.sendBatch(batch, bytes, signal);
    if (isSent && repository !== null) this.sentRepository = described;
    return isSent;
  }

  private async save(checkpoint: Checkpoint, gaps: Gap[]): Promise<void> {
    await this.host.save(checkpoint, gaps);
    this.saved = checkpoint;
  }
}
