import { existsSync, rmSync } from "node:fs";
import type { Database } from "../base/database.ts";
import { faultOf } from "../base/database-errors.ts";
import { attempt, isShortage, messageOf } from "../base/errors.ts";
import { readSmallFile } from "../base/files.ts";
import { parseJson } from "../base/json.ts";
import { decodeText } from "../base/text.ts";
import { openLog } from "../redaction/masked-log.ts";
import { transcriptSize } from "../sessions/inspect/evidence.ts";
import type { Hook } from "../sessions/model/hook.ts";
import { forgetFact, getFact, setFact } from "../sessions/store/facts.ts";
import { noteMissed } from "../sessions/store/missed.ts";
import {
  firedAt,
  RAW_SUFFIX,
  setSpoolFileAside,
  spooledFiles,
  spoolPath,
  writeSpoolFile,
} from "../sessions/store/spool.ts";
import { commitHook, prepareHook } from "./intake.ts";
import { fromRawFile } from "./raw.ts";
import { fromSpoolFile, toSpoolFile } from "./spool-format.ts";

const MAX_FILES = 2000;
const MAX_FILE_BYTES = 1024 * 1024;

/** If even this fails, the hook is lost, and a note says so. */
export function spoolHook(hook: Hook): void {
  const { kind, id, cwd, transcriptPath } = hook.report;
  const size = transcriptSize(transcriptPath);
  try {
    const isDispensable = kind !== "start" && kind !== "end";
    if (spooledFiles().length >= MAX_FILES * (isDispensable ? 0.5 : 1)) throw new Error("the spool folder is full");
    writeSpoolFile(hook.at, toSpoolFile(hook, size));
  } catch (error) {
    if (!hook.unrecorded && (size > 0 || kind === "prompt")) noteMissed(hook.vendor, id, cwd);
    throw error;
  }
}

/**
 * Commits each spooled hook once, and returns the ids of the records that they concerned. A file that cannot be taken
 * in is set aside. If the database or the machine is at fault instead, this throws and the file stays.
 */
export function takeInSpool(db: Database): string[] {
  return spooledFiles().flatMap((name) => {
    // The spool is then a new home's.
    if (!db.isInPlace()) return [];
    let ids: string[];
    try {
      ids = commitOnce(db, name);
    } catch (error) {
      if ((faultOf(error) ?? "statement") !== "statement" || isShortage(error)) throw error;
      setAside(name, error);
      return [];
    }
    // While the file cannot be removed, its fact stays and keeps it from being repeated.
    attempt(() => rmSync(spoolPath(name)), undefined);
    if (!existsSync(spoolPath(name))) forgetFact(db, `spool:${name}`);
    return ids;
  });
}

function commitOnce(db: Database, name: string): string[] {
  const path = spoolPath(name);
  const at = Math.ceil(firedAt(path));
  const text = decodeText(readSmallFile(path, MAX_FILE_BYTES));
  const hook = name.endsWith(RAW_SUFFIX) ? fromRawFile(db, text, at) : fromSpoolFile(parseJson(text));
  if (!hook) return [];
  const event = prepareHook(db, hook);
  // The fact covers the time from the commit until the file is gone, in which a crash or a rival would repeat it.
  return db.transaction(() => {
    if (getFact(db, `spool:${name}`) || !existsSync(path)) return [];
    setFact(db, `spool:${name}`, true);
    return commitHook(db, event);
  });
}

function setAside(name: string, cause: unknown): void {
  // If it is gone, a rival has dealt with it.
  if (!spooledFiles().includes(name)) return;
  const log = openLog("hooks");
  try {
    setSpoolFileAside(name);
    log(`Set aside the spooled hook ${name}: ${messageOf(cause)}.`);
  } catch (error) {
    log(`Passed over the spooled hook ${name}: ${messageOf(cause)}. It cannot be set aside: ${messageOf(error)}.`);
  }
}
