import { appendFileSync, renameSync, statSync } from "node:fs";
import { ensureFolder, homePath } from "../config/paths.ts";
import { mask } from "./mask.ts";

export type Log = (message: string) => void;

const MAX_FILE_BYTES = 256 * 1024;
const MAX_MESSAGE_CHARS = 2000;

/** A log's files, oldest first. */
export function logFiles(name: string): [older: string, current: string] {
  const path = homePath("logs", `${name}.log`);
  return [`${path}.1`, path];
}

/** A masked log of at most two small files. A message that repeats the one before is dropped, and logging never throws. */
export function openLog(name: string, echo?: Log): Log {
  const [older, current] = logFiles(name);
  let previous = "";
  return (message) => {
    if (message === previous) return;
    previous = message;
    const text = mask(message)
      .slice(0, MAX_MESSAGE_CHARS)
      .replace(/[\r\n]+/g, " ");
    echo?.(text);
    try {
      ensureFolder("logs");
      if ((statSync(current, { throwIfNoEntry: false })?.size ?? 0) > MAX_FILE_BYTES) renameSync(current, older);
      appendFileSync(current, `${new Date().toISOString()} [${process.pid}] ${text}\n`, { mode: 0o600 });
    } catch {
      // A full disk must not stop delivery, and there is nowhere left to report it.
    }
  };
}
