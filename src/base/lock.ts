import { join } from "node:path";
import { isBusy } from "./database-errors.ts";
import { Failure, messageOf } from "./errors.ts";
import { ensureFolder, homePath } from "./home.ts";
import { openSqlite } from "./sqlite.ts";

export interface Lock {
  release(): void;
}

// A collected handle would let go of its lock.
const held = new Set<unknown>();

/**
 * Takes the named lock in lastword's home, or returns null if another process still has it after `waitMs`, which blocks.
 * SQLite's file lock serves because the kernel releases it however its holder dies, so there is no stale lock to break.
 * Two that try for an `EXCLUSIVE` one at the same moment may both fail, so that is for a name which only one process has.
 */
export function tryLock(name: string, waitMs: number = 0, kind: "IMMEDIATE" | "EXCLUSIVE" = "IMMEDIATE"): Lock | null {
  const path = join(ensureFolder("locks"), name);
  const handle = openSqlite(path, { timeout: waitMs });
  try {
    handle.exec(`PRAGMA journal_mode = MEMORY; BEGIN ${kind}`);
  } catch (error) {
    handle.close();
    if (isBusy(error)) return null;
    throw new Failure(`Cannot lock ${path}: ${messageOf(error)}. Delete that file and try again.`);
  }
  held.add(handle);
  return {
    release: () => {
      if (held.delete(handle)) handle.close();
    },
  };
}

/** It takes the lock for an instant, in which another that looks finds it taken. */
export function isLocked(name: string): boolean {
  const lock = tryLock(name);
  lock?.release();
  return lock === null;
}

/** It only reads, so any number can look at once. Throws if there is no such lock. */
export function isLockedExclusively(name: string): boolean {
  const handle = openSqlite(homePath("locks", name), { readOnly: true, timeout: 0 });
  try {
    handle.exec("PRAGMA user_version");
    return false;
  } catch (error) {
    if (isBusy(error)) return true;
    throw error;
  } finally {
    handle.close();
  }
}
