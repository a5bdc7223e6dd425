// `secure_delete` zeroes a row where it is deleted. But when SQLite moves rows between pages it leaves copies in a
// page's unallocated middle, and only VACUUM, which rewrites the whole file, would clear those. So we zero that part
// ourselves. SQLite never reads it: https://www.sqlite.org/fileformat.html#b_tree_pages

import { closeSync, fsyncSync, openSync, readSync, writeSync } from "node:fs";
import type { Database } from "../../../base/database.ts";
import { sizeOf } from "../../../transcript/scan.ts";
import type { Progress } from "../sql/engine.ts";

const PAGES_AT_ONCE = 1024;
/** By a b-tree page's first byte. */
const HEADER_BYTES: Record<number, number> = { 2: 12, 5: 12, 10: 8, 13: 8 };
/** Any other page begins with a page number, whose first byte below this is none of those. */
const MAX_PAGES = 2 ** 25;
const LOG = { headerBytes: 32, frameHeaderBytes: 24 };

/** The part of a page that holds nothing, if it is a b-tree's. */
function unallocatedIn(page: Buffer): { start: number; end: number } | null {
  const headerBytes = HEADER_BYTES[page[0] ?? 0];
  if (!headerBytes) return null;
  const [start, end] = [headerBytes + 2 * page.readUInt16BE(3), page.readUInt16BE(5)];
  return start < end && end <= page.length ? { start, end } : null;
}

/** The first time it looks at every page, and from then on at those that have been written since. */
export class Scrubber {
  /** Null until the first time. */
  private written: Set<number> | null = null;
  private due: number[] = [];
  private logRead = { salt: "", offset: 0 };
  private pageBytes = 0;
  /** Closing any descriptor of the file would drop SQLite's locks on it, so this one stays open. */
  private fd: number | undefined;

  constructor(
    private readonly db: Database,
    /** Moves the log into the file, and returns whether it could. */
    private readonly emptyLog: () => boolean,
  ) {}

  /** Call it after each commit. */
  noteCommit(): void {
    if (!this.written) return;
    const log = openSync(`${this.db.path}-wal`, "r");
    try {
      const header = Buffer.alloc(LOG.headerBytes);
      readSync(log, header, 0, header.length, 0);
      // The log starts again from the top with a new salt, and frames with the old one are left over.
      const salt = header.toString("hex", 16, 24);
      if (salt !== this.logRead.salt) this.logRead = { salt, offset: LOG.headerBytes };
      for (let at = this.logRead.offset; readSync(log, header, 0, LOG.frameHeaderBytes, at) > 0; ) {
        if (header.toString("hex", 8, 16) !== salt) break;
        this.written.add(header.readUInt32BE(0));
        at += LOG.frameHeaderBytes + this.pageBytes;
        const isCommit = header.readUInt32BE(4) > 0;
        if (isCommit) this.logRead.offset = at;
      }
    } finally {
      closeSync(log);
    }
  }

  /** For when it is not known what has been written. */
  forget(): void {
    this.written = null;
  }

  begin(): Progress {
    if (!this.emptyLog()) return "blocked";
    const { size, count, hasMaps } = this.db.get(
      "SELECT page_size AS size, page_count AS count, auto_vacuum AS hasMaps FROM pragma_page_size, pragma_page_count, pragma_auto_vacuum",
    ) as { size: number; count: number; hasMaps: number };
    const pages = this.written
      ? [...this.due, ...this.written]
      : Array.from({ length: count }, (_, index) => index + 1);
    // The first page holds the file's header and the schema.
    this.due = hasMaps || count >= MAX_PAGES ? [] : [...new Set(pages)].filter((page) => page > 1 && page <= count);
    this.written = new Set();
    this.pageBytes = size;
    return "done";
  }

  step(): Progress {
    const dirty = this.due.slice(-PAGES_AT_ONCE).filter((page) => this.leftoverIn(page));
    if (dirty.length > 0 && !this.zero(dirty)) return "blocked";
    this.due.length = Math.max(0, this.due.length - PAGES_AT_ONCE);
    return this.due.length > 0 ? "more" : "done";
  }

  /** Call it once the database is closed. */
  close(): void {
    if (this.fd !== undefined) closeSync(this.fd);
    this.fd = undefined;
  }

  /** With the write lock and an empty log, the file holds each page's only version, and nobody can change it. */
  private zero(pages: number[]): boolean {
    const { db } = this;
    const zeroAll = (): boolean => {
      if (sizeOf(`${db.path}-wal`) > 0 || !db.isInPlace()) return false;
      for (const leftover of pages.map((page) => this.leftoverIn(page)))
        if (leftover) writeSync(this.file(), Buffer.alloc(leftover.bytes), 0, leftover.bytes, leftover.offset);
      fsyncSync(this.file());
      return true;
    };
    if (!this.emptyLog() || !db.transaction(zeroAll)) return false;
    // A page in the cache would be written back as it was.
    db.exec("PRAGMA shrink_memory");
    return true;
  }

  private leftoverIn(number: number): { offset: number; bytes: number } | null {
    const [page, offset] = [Buffer.allocUnsafe(this.pageBytes), (number - 1) * this.pageBytes];
    const free = readSync(this.file(), page, 0, page.length, offset) === page.length && unallocatedIn(page);
    const isDirty = free && !page.subarray(free.start, free.end).equals(Buffer.alloc(free.end - free.start));
    return isDirty ? { offset: offset + free.start, bytes: free.end - free.start } : null;
  }

  private file(): number {
    this.fd ??= openSync(this.db.path, "r+");
    return this.fd;
  }
}
