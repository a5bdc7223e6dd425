import { closeSync, fstatSync, statSync } from "node:fs";
import { decodeLine, isJson, MAX_LINE_BYTES, MAX_RAW_LINE_BYTES } from "./decode.ts";
import { LF, openIfReadable, readAt } from "./open.ts";

const BLOCK_BYTES = 64 * 1024;

/**
 * The non-blank lines that start from `fromOffset` on and before `until`. Oversize lines are skipped, and an
 * unterminated one unless it is whole JSON.
 */
export function* linesOf(path: string, fromOffset: number = 0, until: number = Infinity): Generator<string> {
  const fd = openIfReadable(path);
  if (fd === null) return;
  try {
    const file = new Scan(fd);
    let start = fromOffset;
    for (let offset = start; offset < file.size; offset += BLOCK_BYTES) {
      const block = file.load(offset, Math.min(offset + BLOCK_BYTES, file.size));
      for (let index = block.indexOf(LF); index >= 0; index = block.indexOf(LF, index + 1)) {
        if (start >= until) return;
        yield* file.line(start, offset + index);
        start = offset + index + 1;
      }
    }
    if (start < until) yield* file.line(start, file.size);
  } finally {
    closeSync(fd);
  }
}

/** 0 if there is no regular file at `path`. */
export function sizeOf(path: string): number {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats?.isFile() ? stats.size : 0;
  } catch {
    return 0;
  }
}

/** A scan has a block of its own, because generators interleave. */
class Scan {
  readonly size: number;
  private readonly space = Buffer.allocUnsafe(BLOCK_BYTES);
  private block: Buffer = Buffer.alloc(0);
  private blockStart = 0;

  constructor(private readonly fd: number) {
    this.size = fstatSync(fd).size;
  }

  load(start: number, end: number): Buffer {
    this.blockStart = start;
    this.block = readAt(this.fd, this.space.subarray(0, end - start), start);
    return this.block;
  }

  /** The line between two offsets, if it is one to hand out. */
  line(start: number, end: number): [string] | [] {
    if (end <= start || end - start > MAX_RAW_LINE_BYTES) return [];
    const [from, to] = [start - this.blockStart, end - this.blockStart];
    const isLoaded = from >= 0 && to <= this.block.length;
    const raw = isLoaded ? this.block.subarray(from, to) : readAt(this.fd, Buffer.allocUnsafe(end - start), start);
    const { text, bytes } = decodeLine(raw);
    return text !== "" && bytes <= MAX_LINE_BYTES && (end < this.size || isJson(text)) ? [text] : [];
  }
}
