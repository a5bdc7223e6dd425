// Looks for the faults that a database in use shows only when it next writes, or next reads the page concerned.

import { accessSync, constants, existsSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { Database } from "./database.ts";
import { DatabaseFailure, explain } from "./database-errors.ts";
import { attempt } from "./errors.ts";

/** About what a small commit takes. */
const PROBE_BYTES = 64 * 1024;
const SMALLEST_PAGE_BYTES = 512;

/** It really writes, beside the file: a quota or a limit shows in no count of free blocks. */
export function checkRoomFor(path: string): void {
  const probe = `${path}.${process.pid}.tmp`;
  try {
    if (existsSync(path)) accessSync(path, constants.W_OK);
    if (existsSync(dirname(path))) writeFileSync(probe, Buffer.alloc(PROBE_BYTES), { mode: 0o600 });
  } catch (error) {
    throw explain(path, error);
  } finally {
    attempt(() => rmSync(probe), undefined);
  }
}

/** Reads on a connection of its own, so that nothing comes from a cache and the file's format stays as it is. */
export function readingFile<Result>(path: string, read: (db: Database) => Result): Result {
  const { size } = statSync(path);
  // SQLite would take an empty file for a new database, and delete the log beside it.
  if (size === 0 || size % SMALLEST_PAGE_BYTES !== 0)
    throw new DatabaseFailure(path, "corrupt", `it is cut short, at ${size} bytes`);
  const db = new Database(path, { migrations: null, busyTimeoutMs: 1000 });
  try {
    return read(db);
  } finally {
    db.close();
  }
}

/** Reads the whole file, and fails if any of it is damaged. */
export function checkIntegrity(path: string): void {
  const damage = readingFile(path, (db) => db.get<{ quick_check: string }>("PRAGMA quick_check(1)")?.quick_check);
  if (damage !== "ok") throw new DatabaseFailure(path, "corrupt", String(damage).replace(/^\*.*\n/, ""));
}
