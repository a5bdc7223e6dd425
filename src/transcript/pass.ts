import { type GapCause, gapMarker } from "../protocol/wire.ts";
import { type Checkpoint, withCut } from "./checkpoint.ts";
import { type Decoded, decodeLine, isJson, MAX_LINE_BYTES, MAX_RAW_LINE_BYTES } from "./decode.ts";
import type { Extent, TranscriptFile } from "./file.ts";

/** Not blank, well-formed Unicode, and without a terminator or BOM. */
export interface Line {
  number: number;
  text: string;
}

/** The same gap may be reported again; its number and cause identify it. */
export interface Gap {
  number: number;
  cause: GapCause;
  bytes: number;
}

export interface ReadLimits {
  maxLines: number;
  /** A single longer line comes alone. */
  maxBytes: number;
  /** Only lines that start before this offset. */
  until?: number;
  /** The writer is done: it will not finish the line that it left at `until`, or at the end of the file. */
  final?: boolean;
}

/** Why a pass stopped: at a limit of one chunk, at `until`, or because the file has no further line. */
export type Stop = "full" | "until" | "end";

/** How much one pass may look through, so that the event loop keeps turning. A line costs its length and a little. */
const WORK_BYTES = 16 * 1024 * 1024;
const WORK_PER_LINE = 256;

/** One bounded walk over a file, which collects the lines from the number `wanted` on. */
export class Pass {
  readonly lines: Line[] = [];
  /** The offset at which each line ends. */
  readonly ends: number[] = [];
  readonly gaps: Gap[] = [];
  readonly at: Checkpoint;
  readonly stop: Stop;
  bytes = 0;
  private work = WORK_BYTES;

  constructor(
    private readonly file: TranscriptFile,
    from: Checkpoint,
    private readonly wanted: number,
    private readonly limits: ReadLimits,
  ) {
    this.at = { ...from };
    let stop: Stop | null = null;
    while (stop === null) stop = this.step();
    this.stop = stop;
  }

  private step(): Stop | null {
    const { offset, content } = this.at;
    const { until = Infinity, final, maxLines } = this.limits;
    if (offset >= this.file.size) return "end";
    if (offset >= until) return "until";
    if (this.work <= 0 || this.lines.length >= maxLines) return "full";

    const extent = this.file.findEnd(offset, this.work);
    if (extent.outcome === "paused") return "full";
    this.work -= extent.end - offset + WORK_PER_LINE;

    const sent = content.cuts.find((cut) => cut.sent && cut.offset > offset && cut.offset <= extent.end);
    if (sent) return this.take({ ...extent, end: sent.offset }, sent.offset);
    // What follows `until` on the same line either completes it, or is the next writer's, even if it is only the LF.
    if (final && until <= extent.end && !this.isWhole(extent, until))
      return this.takeUnfinished({ ...extent, end: until });
    if (extent.outcome === "terminated") return this.take(extent, extent.end + 1);
    // If the server has this line, then an earlier watcher took it for the last one.
    const wasSent = this.at.line === this.wanted - 1 && this.isWhole(extent);
    return final || wasSent ? this.takeUnfinished(extent) : "end";
  }

  /** Consumes the line that ends at `extent.end`, unless the chunk has no room for it. */
  private take(extent: Extent, next: number): Stop | null {
    const { at } = this;
    const followsSentLine = at.content.cuts.some((cut) => cut.sent && cut.offset === at.offset);
    let usesNumber = true;
    if (followsSentLine || at.line >= Math.min(this.wanted, at.countedTo)) {
      if (this.lines.length > 0 && this.bytes + extent.end - at.offset > this.limits.maxBytes) return "full";
      const record = this.recordIn(extent);
      if (record.tornBytes > 0) this.addGap("torn", record.tornBytes);
      if (record.bytes > MAX_LINE_BYTES) {
        this.addGap("oversize", record.bytes);
        const marker = gapMarker("oversize", record.bytes);
        this.addLine(marker, marker.length, next);
      } else if (record.text !== "") this.addLine(record.text, record.bytes, next);
      // The late terminator of a line that was sent without one is not a blank line of its own.
      else usesNumber = !followsSentLine || record.tornBytes > 0;
    }
    at.offset = next;
    if (usesNumber) at.line++;
    at.countedTo = Math.max(at.countedTo, at.line);
    return null;
  }

  /** A torn line is not consumed: it keeps its number for whatever a resumed writer makes of it. */
  private takeUnfinished(extent: Extent): Stop | null {
    const { at } = this;
    const start = { offset: at.offset, line: at.line };
    const { text, bytes, tornBytes } = this.recordIn(extent);
    if (isJson(text)) {
      const stop = this.take(extent, extent.end);
      if (stop === null) at.content = withCut(at.content, { offset: extent.end, sent: true }, start);
      return stop;
    }
    const isBlank = text === "" && bytes <= MAX_LINE_BYTES;
    if (!isBlank) at.content = withCut(at.content, { offset: extent.end, sent: false }, start);
    if (!isBlank || tornBytes > 0) this.addGap("torn", extent.end - at.offset);
    return extent.end < this.file.size ? "until" : "end";
  }

  /** Whether the line holds a whole record that starts before `until`. */
  private isWhole(extent: Extent, until: number = Infinity): boolean {
    const { text, tornBytes } = this.recordIn(extent);
    return isJson(text) && this.at.offset + tornBytes < until;
  }

  /** The line without the torn fragments at its start, unless they turn out to be the start of its record. */
  private recordIn({ end, afterNuls }: Extent): Decoded {
    const { offset, content } = this.at;
    const isBuried = end - offset > MAX_RAW_LINE_BYTES && afterNuls < end && end - afterNuls <= MAX_RAW_LINE_BYTES;
    let start = isBuried ? afterNuls : offset;
    let record = this.decode(start, end);
    for (const cut of content.cuts) {
      if (cut.sent || cut.offset <= start || cut.offset > end) continue;
      if (isJson(record.text)) break;
      start = cut.offset;
      record = this.decode(start, end);
    }
    record.tornBytes += start - offset;
    return record;
  }

  private decode(start: number, end: number): Decoded {
    if (end - start > MAX_RAW_LINE_BYTES) return { text: "", bytes: end - start, tornBytes: 0 };
    const record = decodeLine(this.file.slice(start, end));
    return record.bytes > MAX_LINE_BYTES ? { ...record, text: "" } : record;
  }

  private addLine(text: string, bytes: number, end: number): void {
    if (this.at.line >= this.at.countedTo) this.at.count++;
    if (this.at.line < this.wanted) return;
    this.lines.push({ number: this.at.line, text });
    this.ends.push(end);
    this.bytes += bytes;
  }

  private addGap(cause: GapCause, bytes: number): void {
    this.gaps.push({ number: this.at.line, cause, bytes });
  }
}
