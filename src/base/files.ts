import { closeSync, fsyncSync, openSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { attempt } from "./errors.ts";
import { parseJson } from "./json.ts";

/** Replaces a file in one step, so that a crash leaves the old content or the new. */
export function writeAtomically(path: string, content: string | Uint8Array, mode: number = 0o600): void {
  const draft = `${path}.${process.pid}.tmp`;
  try {
    const fd = openSync(draft, "w", mode);
    try {
      writeFileSync(fd, content);
      fsyncSync(fd);
    } finally {
      closeSync(fd);
    }
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

/** For files that we can do without: `undefined` if the file is missing, unreadable or not JSON. */
export function readJsonIfAny(path: string): unknown {
  return parseJson(attempt(() => readFileSync(path, "utf8"), ""));
}

export function isFile(path: string): boolean {
  return attempt(() => statSync(path, { throwIfNoEntry: false })?.isFile() ?? false, false);
}

/** Looks before it reads, because a FIFO would block and a huge file would fill the memory. */
export function readSmallFile(path: string, maxBytes: number): Buffer {
  const stats = statSync(path);
  if (stats.isFile() && stats.size <= maxBytes) return readFileSync(path);
  throw new Error(`it is not a regular file of at most ${maxBytes / 2 ** 20} MiB`);
}
