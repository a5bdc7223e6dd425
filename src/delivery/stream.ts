import { isShortage, mayPass, messageOf } from "../base/errors.ts";
import { Channel, type Route, type StreamId } from "../client/channel.ts";
import { Refused } from "../client/errors.ts";
import type { LinkListener } from "../client/hub-link.ts";
import { type GapCause, gapMarker, type Repository } from "../protocol/wire.ts";
import type { Drain } from "../sessions/model/record.ts";
import { versionOf } from "../transcript/changes.ts";
import { startingAt } from "../transcript/checkpoint.ts";
import { sizeOf } from "../transcript/scan.ts";
import { type Checkpoint, type Chunk, type Gap, type Line, Tailer } from "../transcript/tailer.ts";
import { sessionRefused } from "./refused-session.ts";

const MAX_BATCH_LINES = 100;
/** So many subagents have a link and an open file each. The others take turns on the session's HTTP connection. */
export const LINKED_SUBAGENTS = 32;
/** At the usual pauses between tries, about ten minutes. */
const MAX_DISK_FAILURES = 100;

export interface StreamHost extends LinkListener {
  vendor: string;
  /** It has no link, and closes its file between batches. */
  takesTurns: boolean;
  /** Counts one more failure against the event that waits for these lines, and returns the count. */
  strike(): number;
  /** The server has none of the lines that it once acknowledged. */
  onEmptied(): void;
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
  /** Of a stream that takes turns: the file as it was when all of it had been sent. */
  private sentVersion: string | null = null;

  constructor(route: Route, id: StreamId, checkpoint: Checkpoint | null, host: StreamHost) {
    this.channel = new Channel(route, id, host.takesTurns ? null : host);
    this.route = route;
    this.id = id;
    this.host = host;
    this.tailer = new Tailer("", checkpoint);
    this.saved = checkpoint;
  }

  async connect(signal: AbortSignal): Promise<void> {
    const wanted = await this.channel.connect(signal);
    if (wanted !== null) this.tailer.resumeAt(wanted);
    if (wanted === 0 && this.saved?.offset) this.host.onEmptied();
  }

  /** Sends at most one batch. Returns whether there is more to do at once. */
  async step(source: Source, signal: AbortSignal): Promise<boolean> {
    if (!this.host.takesTurns) return this.sendNext(source, signal);
    const version = versionOf(source.path);
    if (version === this.sentVersion && !source.drain()) return false;
    const isMore = await this.sendNext(source, signal).finally(() => this.tailer.close());
    this.sentVersion = isMore ? null : version;
    return isMore;
  }

  /** After a failure the server may have lost lines, so it is asked again where it is. */
  reset(): void {
    this.channel.reset();
    this.sentVersion = null;
  }

  close(): void {
    this.channel.reset();
    this.tailer.close();
  }

  private async sendNext(source: Source, signal: AbortSignal): Promise<boolean> {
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
    if (drain?.isCutShort) await this.noteLoss(0, "unfollowed");
    return false;
  }

  private read(drain: Drain | null): Chunk | null {
    try {
      return this.tailer.read({ maxLines: this.maxLines, maxBytes: this.channel.batchBytes, ...drain });
    } catch (error) {
      // A disk that has failed for good must not keep the session from ending.
      const isHopeless = !isShortage(error) && (!mayPass(error) || (drain && this.host.strike() > MAX_DISK_FAILURES));
      if (!isHopeless) throw error;
      this.route.log(messageOf(error));
      return null;
    }
  }

  /** A transcript that is gone or cannot be read is a gap, and does not keep its session from ending. */
  private noteLoss(bytes: number, cause: GapCause = "unreadable"): Promise<void> {
    const at = this.saved ?? startingAt(0, 0);
    return this.save(at, [{ number: at.line, cause, bytes }]);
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
