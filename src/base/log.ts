import { appendFileSync, renameSync, statSync } from "node:fs";
import { ensureFolder, homePath } from "./home.ts";

export type Log = (message: string) => void;

const MAX_FILE_BYTES = 256 * 1024;

/** A log's files, oldest first. */
export function logFiles(name: string): [older: string, current: string] {
  const path = homePath("logs", `${name}.log`);
  return [`${path}.1`, path];
}

/** Adds a line to a log of at most two small files, and never throws. It masks nothing: write through `openLog`. */
export function appendToLog(name: string, text: string): void {
  const [older, current] = logFiles(name);
  try {
    ensureFolder("logs");
    if ((statSync(current, { throwIfNoEntry: false })?.size ?? 0) > MAX_FILE_BYTES) renameSync(current, older);
    appendFileSync(current, `${new Date().toISOString()} [${process.pid}] ${text}\n`, { mode: 0o600 });
  } catch {
    // A full disk must not stop delivery, and there is nowhere left to report it.
  }
}
