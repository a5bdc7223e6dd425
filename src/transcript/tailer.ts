import { Failure, mayPass } from "../base/errors.ts";
import { type Checkpoint, startingAt } from "./checkpoint.ts";
import { beginsInWideText } from "./decode.ts";
import { TranscriptFile } from "./file.ts";
import { openTranscript, unreadable } from "./open.ts";
import { type Gap, type Line, Pass, type ReadLimits } from "./pass.ts";

export type { Checkpoint, Gap, Line, ReadLimits };

export interface Chunk {
  lines: Line[];
  /** The offset at which each line ends. */
  ends: number[];
  gaps: Gap[];
  /** Of the lines. */
  bytes: number;
  next: Checkpoint;
  /** Nothing more to read for now. If not, advance and read again, even when this chunk has no lines. */
  atEnd: boolean;
  /**
   * The chunk's start, when its numbers rest on something that the last checkpoint does not hold: a rewrite, the first
   * lines of a file, a line without a terminator. Save it before sending, so that a crash cannot number them anew.
   */
  rebased: Checkpoint | null;
}

/** Follows one transcript through appends, moves, replacements and rewrites, and gives each line a lasting number. */
export class Tailer {
  /** The file being read, then those that the conversation goes on in. */
  private path: string;
  private later: string[] = [];
  private at: Checkpoint;
  private file: TranscriptFile | null = null;
  /** Lines below this number are passed over. */
  private wanted = 0;
  /** The highest number that the server has asked for: it drops any line below. */
  private floor = 0;
  /** How long the present content was when we last read it, less a line that has been reported as torn. */
  private seenBytes = 0;
  /** Both are repeated in every chunk until one is advanced. */
  private isRebased = false;
  private gaps: Gap[] = [];
  /** The checkpoints of the chunks that were read from where we are now. */
  private offered = new WeakSet<Checkpoint>();

  constructor(path: string, checkpoint: Checkpoint | null) {
    this.path = path;
    this.at = checkpoint ?? startingAt(0, 0);
  }

  /** Does not advance, so a failed send is simply read again. A missing file gives an empty chunk. */
  read(limits: ReadLimits): Chunk {
    const [next] = this.later;
    if (next === undefined) return this.readFile(limits);
    const chunk = this.readFile({ maxLines: limits.maxLines, maxBytes: limits.maxBytes, final: true });
    if (chunk.atEnd && chunk.next.offset === this.at.offset) [this.path, ...this.later] = this.later as [string];
    return { ...chunk, atEnd: false };
  }

  private readFile(limits: ReadLimits): Chunk {
    try {
      if (this.file?.isSucceededAt(this.path)) {
        const rest = this.readPredecessor(this.file, limits);
        if (rest) return rest;
      }
      this.file ??= this.open();
      return this.file ? this.readCurrent(this.file, limits) : this.offer(null, true);
    } catch (error) {
      throw error instanceof Failure ? error : unreadable(this.path, error);
    }
  }

  /** For when nothing can be sent: keeps the file open against its deletion, and notes how much a rewrite would lose. */
  takeHold(): void {
    try {
      this.file ??= this.open();
      this.file?.refresh();
      if (this.file && this.isContinuedBy(this.file) && this.at.content.cuts.length === 0) {
        this.seenBytes = Math.max(this.seenBytes, this.file.size);
      }
    } catch {
      // The next read reports it.
    }
  }

  /** Moves past a chunk. One that was overtaken by `resumeAt` or a rewrite changes nothing. */
  advance(chunk: Chunk): void {
    if (!this.offered.has(chunk.next)) return;
    this.moveTo({ ...chunk.next, content: this.at.content });
    this.isRebased = false;
    this.gaps = [];
  }

  /** Goes back or skips forward to the server's next wanted line. */
  resumeAt(line: number): void {
    this.wanted = line;
    this.floor = Math.max(this.floor, line);
    this.moveTo(line < this.at.line ? { ...this.at, ...this.at.content.origin } : this.at);
  }

  /** `earlier` names the files that hold the conversation's beginning, oldest first. Those not read yet come first. */
  retarget(path: string, earlier: (path: string) => string[] = () => []): void {
    if (path === (this.later.at(-1) ?? this.path)) return;
    const before = earlier(path);
    const reached = before.findIndex((each) => this.at.content.frontier.offset === 0 || this.isContinuedAt(each));
    [this.path, ...this.later] = [...(reached < 0 ? [] : before.slice(reached)), path] as [string];
  }

  close(): void {
    this.file?.close();
    this.file = null;
  }

  private open(path: string = this.path): TranscriptFile | null {
    const fd = openTranscript(path);
    return fd === null ? null : new TranscriptFile(fd);
  }

  private readCurrent(file: TranscriptFile, limits: ReadLimits): Chunk {
    file.refresh();
    // An empty file may be in the middle of being saved again with the same beginning.
    if (file.size === 0) return this.offer(null, true);
    if (!this.isContinuedBy(file)) this.rebase();
    if (this.at.offset === 0 && beginsInWideText(file.slice(0, 4))) {
      throw new Failure(`Cannot read the transcript ${this.path}: it is saved as UTF-16. Save it as UTF-8.`);
    }
    const pass = this.walk(file, limits);
    if (pass?.stop === "end" && pass.at.line < this.wanted) {
      // The server has more lines than the file, so they came from content that is gone.
      this.seenBytes = 0;
      this.rebase();
      return this.offer(null, false);
    }
    return this.offer(pass, pass !== null && pass.stop !== "full");
  }

  /** What is left in a file that another has replaced; null, with that file closed, when nothing is. */
  private readPredecessor(file: TranscriptFile, { maxLines, maxBytes }: ReadLimits): Chunk | null {
    file.refresh();
    const rest = (final: boolean): Chunk | null => {
      const pass = this.isContinuedBy(file) ? this.walk(file, { maxLines, maxBytes, final }) : null;
      if (!pass) return null;
      if (pass.at.offset > this.at.offset || pass.stop === "full") return this.offer(pass, false);
      this.gaps.push(...pass.gaps);
      return null;
    };
    const complete = rest(false);
    if (complete) return complete;

    const successor = this.open();
    if (!successor) return this.offer(null, true);
    try {
      successor.refresh();
      // A half-written line is the successor's to finish, if that is a copy.
      const isCopy =
        this.at.offset > 0 ? this.isContinuedBy(successor) : successor.holds(file.size, file.fingerprint(file.size));
      file.refresh();
      const last = successor.size === 0 ? this.offer(null, true) : isCopy ? null : rest(true);
      if (last) return last;
      this.file = successor;
      return null;
    } finally {
      (this.file === successor ? file : successor).close();
    }
  }

  private isContinuedAt(path: string): boolean {
    let file: TranscriptFile | null = null;
    try {
      file = this.open(path);
      file?.refresh();
      return file !== null && this.isContinuedBy(file);
    } catch (error) {
      if (mayPass(error)) throw error;
      return false;
    } finally {
      file?.close();
    }
  }

  private isContinuedBy(file: TranscriptFile): boolean {
    const { offset, fingerprint } = this.at.content.frontier;
    return file.holds(offset, fingerprint);
  }

  /** Takes a pass and notes what it learnt of the content. Null if the file was rewritten under it. */
  private walk(file: TranscriptFile, limits: ReadLimits): Pass | null {
    const pass = new Pass(file, this.at, this.wanted, limits);
    const { offset, line, content } = pass.at;
    if (offset > content.frontier.offset) {
      pass.at.content = { ...content, frontier: { offset, line, fingerprint: file.fingerprint(offset) } };
    }
    if (offset > this.at.offset && !this.isContinuedBy(file)) return null;
    const known = this.at.content;
    if (pass.lines.length > 0 && (known.frontier.offset === 0 || known.cuts !== content.cuts)) this.isRebased = true;
    this.at = { ...this.at, content: pass.at.content };
    const endsTorn = pass.stop === "end" && content.cuts.some((cut) => cut.offset === file.size);
    this.seenBytes = endsTorn ? offset : file.size;
    return pass;
  }

  /** Starts again at the top of the file, above every number that has been used. */
  private rebase(): void {
    const { offset, line, count, content } = this.at;
    const delivered = this.wanted >= content.frontier.line ? content.frontier.offset : offset;
    const lost = Math.max(this.seenBytes, content.frontier.offset) - delivered;
    if (lost > 0) this.gaps.push({ number: Math.max(line, this.wanted), cause: "rewritten", bytes: lost });
    this.isRebased = true;
    this.seenBytes = 0;
    this.moveTo(startingAt(Math.max(content.frontier.line, this.floor), count));
  }

  private moveTo(checkpoint: Checkpoint): void {
    this.at = checkpoint;
    this.offered = new WeakSet();
  }

  private offer(pass: Pass | null, atEnd: boolean): Chunk {
    const { lines, ends, gaps, bytes, at: next } = pass ?? { lines: [], ends: [], gaps: [], bytes: 0, at: this.at };
    this.offered.add(next);
    const rebased = this.isRebased ? this.at : null;
    return { lines, ends, gaps: [...this.gaps, ...gaps], bytes, next, atEnd, rebased };
  }
}
