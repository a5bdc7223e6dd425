import { closeSync, fstatSync, statSync } from "node:fs";
import { crc32 } from "../base/checksum.ts";
import { LF, readAt } from "./open.ts";

const BLOCK_BYTES = 128 * 1024;
const FINGERPRINT_BYTES = 32 * 1024;

/** What a search for the end of a line found. */
export interface Extent {
  /** The offset of the LF, or of the first byte not looked at. */
  end: number;
  outcome: "terminated" | "unterminated" | "paused";
  /** In a line longer than a block, the offset after its last NUL; otherwise the line's start. */
  afterNuls: number;
}

/** The last long line looked at, so that one which grows in many writes is searched once. */
interface Searched {
  start: number;
  end: number;
  afterNuls: number;
  fingerprint: number;
}

// Every use is synchronous, so all the files of a process share these.
let blockSpace: Buffer | undefined;
let fingerprintSpace: Buffer | undefined;

/** An open transcript, read through one block of memory. */
export class TranscriptFile {
  size = 0;
  private readonly fd: number;
  private block: Buffer = Buffer.alloc(0);
  private blockStart = 0;
  private searched: Searched | null = null;

  constructor(fd: number) {
    this.fd = fd;
  }

  /** Begins a pass over the file: takes its size and forgets what was read before. */
  refresh(): void {
    this.size = fstatSync(this.fd).size;
    this.block = this.block.subarray(0, 0);
    if (this.searched && !this.holds(this.searched.end, this.searched.fingerprint)) this.searched = null;
  }

  /** Whether something else than this file is at `path`. A moved or deleted file has no successor yet. */
  isSucceededAt(path: string): boolean {
    try {
      const there = statSync(path, { bigint: true, throwIfNoEntry: false });
      const own = fstatSync(this.fd, { bigint: true });
      return there !== undefined && (there.ino !== own.ino || there.dev !== own.dev);
    } catch {
      return false;
    }
  }

  /** A checksum of the first and the last 32 KiB before `offset`. */
  fingerprint(offset: number): number {
    fingerprintSpace ??= Buffer.allocUnsafeSlow(FINGERPRINT_BYTES);
    const space = fingerprintSpace.subarray(0, Math.min(offset, FINGERPRINT_BYTES));
    if (offset === 0) return 0;
    const head = crc32(readAt(this.fd, space, 0));
    return offset === space.length ? head : crc32(readAt(this.fd, space, offset - space.length), head);
  }

  holds(offset: number, fingerprint: number): boolean {
    return offset <= this.size && this.fingerprint(offset) === fingerprint;
  }

  /** Looks for the LF of the line at `start`, and pauses after about `budget` bytes; the next call goes on from there. */
  findEnd(start: number, budget: number): Extent {
    const inBlock = start >= this.blockStart ? this.block.indexOf(LF, start - this.blockStart) : -1;
    if (inBlock >= 0) return { end: this.blockStart + inBlock, outcome: "terminated", afterNuls: start };

    let { end, afterNuls } = this.searched?.start === start ? this.searched : { end: start, afterNuls: start };
    let outcome: Extent["outcome"] = "paused";
    for (const stop = end + budget; outcome === "paused" && end < stop; ) {
      this.load(end);
      const found = this.block.indexOf(LF);
      const length = found >= 0 ? found : this.block.length;
      const isLong = end + length - start >= BLOCK_BYTES;
      const nul = isLong && length > 0 ? this.block.lastIndexOf(0, length - 1) : -1;
      if (nul >= 0) afterNuls = end + nul + 1;
      end += length;
      if (found >= 0) outcome = "terminated";
      else if (length < BLOCK_BYTES) outcome = "unterminated";
    }
    if (end - start >= BLOCK_BYTES) this.searched = { start, end, afterNuls, fingerprint: this.fingerprint(end) };
    return { end, outcome, afterNuls };
  }

  /** The bytes are good until the next call on any file. */
  slice(start: number, end: number): Buffer {
    const isLoaded = start >= this.blockStart && end <= this.blockStart + this.block.length;
    if (isLoaded) return this.block.subarray(start - this.blockStart, end - this.blockStart);
    return readAt(this.fd, Buffer.allocUnsafe(end - start), start);
  }

  close(): void {
    closeSync(this.fd);
  }

  private load(offset: number): void {
    blockSpace ??= Buffer.allocUnsafeSlow(BLOCK_BYTES);
    this.blockStart = offset;
    this.block = readAt(this.fd, blockSpace.subarray(0, Math.max(0, this.size - offset)), offset);
  }
}
