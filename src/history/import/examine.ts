// What a transcript on disk says of its session.

import { Failure, messageOf } from "../../base/errors.ts";
import { fields } from "../../base/loose.ts";
import { Reader } from "../../conversation/reader.ts";
import type { Conversation } from "../../conversation/state.ts";
import { isWorthRecording } from "../../conversation/threshold.ts";
import { checkTranscript } from "../../sessions/inspect/evidence.ts";
import { linesOf } from "../../transcript/scan.ts";
import { excerpt, modifiedAt } from "../../vendors/disk.ts";
import type { Reading } from "../../vendors/format.ts";
import { FORMATS } from "../../vendors/formats.ts";
import { HISTORIES } from "../../vendors/histories.ts";
import type { StoredConversation } from "../../vendors/history.ts";
import { filingFolder } from "../../vendors/hook-payload.ts";
import type { VendorName } from "../../vendors/names.ts";
import { beginningOf, isCompressed } from "../../vendors/stored-files.ts";

const MAX_FOLDERS = 1000;
const LAST_LINES_BYTES = 8 * 1024;

/** A reader that also notes when and where the agent was at work. */
export class Examiner {
  /** Of the records later than `after`. Null if none has a time. */
  times: { first: number; last: number } | null = null;
  /** In the order in which the agent came to them. */
  readonly folders = new Set<string>();
  branch = "";
  remote = "";
  hasRecords = false;
  private readonly reader: Reader;
  private lines = 0;

  constructor(
    private readonly vendor: VendorName,
    sessionId: string,
    private readonly after: number = 0,
  ) {
    const readRecord = (record: unknown): Reading => this.noted(record, FORMATS[vendor].readRecord(record));
    this.reader = new Reader({ readRecord }, sessionId);
  }

  get state(): Conversation {
    return this.reader.state;
  }

  read(lines: Iterable<string>, isEnough: () => boolean = () => false): this {
    for (const line of lines) {
      this.reader.read(line, this.lines++);
      if (isEnough()) break;
    }
    return this;
  }

  /** The folder that the session belongs to. Empty if nothing tells. */
  folderOf({ cwd, paths }: StoredConversation): string {
    const filed = [...this.folders].map((folder) => filingFolder(folder, paths.at(-1) ?? null)).find(Boolean);
    return cwd ?? filed ?? [...this.folders][0] ?? "";
  }

  private noted(record: unknown, reading: Reading): Reading {
    this.hasRecords ||= reading.role === "conversation" || reading.role === "bookkeeping";
    const place = HISTORIES[this.vendor].placeIn(fields(record));
    if (place?.cwd && this.folders.size < MAX_FOLDERS) this.folders.add(place.cwd);
    this.branch = place?.branch || this.branch;
    this.remote = place?.remote || this.remote;
    for (const { timestamp } of [reading, ...(reading.restated ?? [])]) {
      const time = Date.parse(timestamp ?? "");
      if (!(time > this.after)) continue;
      this.times = { first: Math.min(time, this.times?.first ?? time), last: Math.max(time, this.times?.last ?? time) };
    }
    return reading;
  }
}

/** Reads only as far as it takes to tell that there is a session. Null if there is none. Throws if a file is no transcript. */
export function glanceAt(vendor: VendorName, { id, paths, unmirrored }: StoredConversation): Examiner | null {
  const examiner = new Examiner(vendor, id);
  const isEnough = (): boolean => examiner.hasRecords && isWorthRecording(examiner.state);
  if (unmirrored) examiner.read(unmirrored.firstLines(), isEnough);
  for (const path of unmirrored ? [] : paths) {
    checkTranscript(path);
    const beginning = (): string => readable(path, () => beginningOf(path));
    const lines = isCompressed(path) ? beginning().split("\n").slice(0, -1) : linesOf(path);
    if (!isEnough()) examiner.read(lines, isEnough);
    if (!examiner.hasRecords && beginning().trim() !== "") {
      const kind = `${FORMATS[vendor].displayName}'s records`;
      throw new Failure(`Cannot read the transcript ${path}: it holds none of ${kind}, as lines of JSON in UTF-8.`);
    }
  }
  // Only the beginning of a compressed one has been seen.
  return isEnough() || (examiner.hasRecords && paths.some(isCompressed)) ? examiner : null;
}

export function readable<Result>(path: string, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    throw error instanceof Failure ? error : new Failure(`Cannot read the transcript ${path}: ${messageOf(error)}.`);
  }
}

/** Without reading all of it. A file's own time is only the fallback, because a copy or a backup has a new one. */
export function lastActiveAt(path: string): number {
  const latestIn = (maxBytes?: number): number =>
    [...excerpt(path, "end", maxBytes).matchAll(/"timestamp": ?"([^"]{10,40})"/g)].reduce(
      (latest, [, stamp = ""]) => Math.max(latest, Date.parse(stamp) || 0),
      0,
    );
  return (!isCompressed(path) && (latestIn(LAST_LINES_BYTES) || latestIn())) || modifiedAt(path);
}
