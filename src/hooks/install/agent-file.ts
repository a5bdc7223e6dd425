import {
  accessSync,
  chmodSync,
  chownSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, resolve } from "node:path";
import { errorCode } from "../../base/errors.ts";
import { writeAtomically } from "../../base/files.ts";

/** An agent's settings file, as it is on disk. */
export interface AgentFile {
  /** Where the bytes are, past any links. */
  target: string;
  exists: boolean;
  byteOrderMark: string;
  source: string;
}

const MAX_BYTES = 4 * 1024 * 1024;

export function readAgentFile(path: string): AgentFile {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return { target: danglingTarget(path), exists: false, byteOrderMark: "", source: "" };
  if (!stats.isFile() || stats.size > MAX_BYTES) throw new Error("it is not a regular file of at most 4 MiB");
  try {
    const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(readFileSync(path));
    const byteOrderMark = text.startsWith("\ufeff") ? "\ufeff" : "";
    return { target: realpathSync(path), exists: true, byteOrderMark, source: text.slice(byteOrderMark.length) };
  } catch (error) {
    throw errorCode(error) === "ERR_ENCODING_INVALID_ENCODED_DATA" ? new Error("it is not saved as UTF-8") : error;
  }
}

/** A link whose target is missing stays a link, and the target is what gets created. */
function danglingTarget(path: string): string {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return path;
  return danglingTarget(resolve(realpathSync(dirname(path)), readlinkSync(path)));
}

/** The folders that writing this file would create, innermost first. */
export function missingFolders(path: string): string[] {
  const folder = dirname(path);
  return existsSync(folder) || folder === path ? [] : [folder, ...missingFolders(folder)];
}

/** Keeps the file's links, mode and owner. */
export function writeAgentFile({ target, byteOrderMark }: AgentFile, source: string): void {
  const content = byteOrderMark + source;
  const stats = statSync(target, { throwIfNoEntry: false });
  if (!stats) {
    mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
    writeAtomically(target, content);
    return;
  }
  // A rename would replace even a file that its owner has made read-only.
  accessSync(target, constants.W_OK);
  try {
    if (stats.nlink === 1) {
      writeAtomically(target, content, stats.mode);
      chmodSync(target, stats.mode);
      if (process.getuid?.() === 0) chownSync(target, stats.uid, stats.gid);
      return;
    }
  } catch (error) {
    if (errorCode(error) !== "EBUSY" && errorCode(error) !== "EACCES") throw error;
  }
  // A file with hard links, one mounted into a container, or one in a read-only folder can only be written in place.
  writeFileSync(target, content);
}
