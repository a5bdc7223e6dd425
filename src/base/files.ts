import {
  closeSync,
  fsyncSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { lookFor } from "./errors.ts";

/**
 * Replaces a file in one step, so that a crash leaves the old content or the new. write-file-atomic takes a short write
 * for a whole one, and on a full disk would put the stump in the file's place.
 */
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

export function isFile(path: string): boolean {
  return lookFor(() => statSync(path, { throwIfNoEntry: false })?.isFile() ?? false, false);
}

/** Looks before it reads, because a FIFO would block and a huge file would fill the memory. */
export function readSmallFile(path: string, maxBytes: number): Buffer {
  const stats = statSync(path);
  if (stats.isFile() && stats.size <= maxBytes) return readFileSync(path);
  throw new Error(`it is not a regular file of at most ${maxBytes / 2 ** 20} MiB`);
}

/** None if the folder is missing or cannot be read. */
export function namesIn(folder: string): string[] {
  return lookFor(() => readdirSync(folder), []);
}
