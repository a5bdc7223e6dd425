import { closeSync, constants, fstatSync, openSync, readSync, type Stats, statSync } from "node:fs";
import { EXIT, errorCode, Failure, lookFor, mayPass, messageOf } from "../base/errors.ts";

export const LF = 0x0a;

/** A path that is a FIFO by the time we open it must not block us. Windows has no such flag, and no FIFOs. */
const READ_WITHOUT_BLOCKING = constants.O_RDONLY | (constants.O_NONBLOCK ?? 0);

/** The descriptor of a regular file, or null if nothing is at `path`. Anything else is a `Failure`. */
export function openTranscript(path: string): number | null {
  try {
    // Looked at first, because merely opening a FIFO or a device has effects.
    requireRegular(statSync(path));
    const fd = openSync(path, READ_WITHOUT_BLOCKING);
    try {
      requireRegular(fstatSync(fd));
      return fd;
    } catch (error) {
      closeSync(fd);
      throw error;
    }
  } catch (error) {
    if (errorCode(error) === "ENOENT") return null;
    throw unreadable(path, error);
  }
}

export function openIfReadable(path: string): number | null {
  return lookFor(() => openTranscript(path), null);
}

export function unreadable(path: string, cause: unknown): Failure {
  if (mayPass(cause))
    return new Failure(`Cannot read the transcript ${path} for now: ${messageOf(cause)}.`, EXIT.tryLater, { cause });
  const denied = errorCode(cause) === "EACCES" || errorCode(cause) === "EPERM";
  const advice = denied ? "Make it readable to this user." : "Check that the path names the session's .jsonl file.";
  return new Failure(
    `Cannot read the transcript ${path}: ${denied ? "permission denied" : messageOf(cause)}. ${advice}`,
  );
}

function requireRegular(stats: Stats): void {
  if (stats.isFile()) return;
  const kind = stats.isDirectory() ? "a folder" : stats.isFIFO() ? "a FIFO (named pipe)" : "a device or socket";
  throw new Error(`it is ${kind}, not a regular file`);
}

/** Fills `buffer` from `offset`, and returns the part of it that the file could fill. */
export function readAt(fd: number, buffer: Buffer, offset: number): Buffer {
  let filled = 0;
  while (filled < buffer.length) {
    const bytes = readSync(fd, buffer, filled, buffer.length - filled, offset + filled);
    if (bytes === 0) return buffer.subarray(0, filled);
    filled += bytes;
  }
  return buffer;
}
