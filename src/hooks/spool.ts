import { existsSync, rmSync } from "node:fs";
import type { Database } from "../base/database.ts";
import { readJsonIfAny } from "../base/files.ts";
import { homePath } from "../base/home.ts";
import { transcriptSize } from "../sessions/inspect/evidence.ts";
import type { Hook } from "../sessions/model/hook.ts";
import { forgetFact, getFact, setFact } from "../sessions/store/facts.ts";
import { spooledFiles, writeSpoolFile } from "../sessions/store/spool.ts";
import { commitHook, prepareHook } from "./intake.ts";

const MAX_FILES = 2000;

export function spoolHook(hook: Hook): void {
  const isDispensable = hook.report.kind !== "start" && hook.report.kind !== "end";
  if (spooledFiles().length >= MAX_FILES * (isDispensable ? 0.5 : 1)) throw new Error("the spool folder is full");
  const spooledSize = transcriptSize(hook.report.transcriptPath);
  const { unrecorded: barred, ...rest } = hook;
  writeSpoolFile(hook.at, { ...rest, barred, spooledSize });
}

/** Commits each spooled hook once, and returns the ids of the records that they concerned. */
export function takeInSpool(db: Database): string[] {
  return spooledFiles().flatMap((name) => {
    const path = homePath("spool", name);
    const file = readJsonIfAny(path) as (Hook & { barred: Hook["unrecorded"] }) | undefined;
    const hook = file && { ...file, unrecorded: file.barred };
    const event = hook?.report ? prepareHook(db, hook) : null;
    // The fact covers the time from the commit until the file is gone, in which a crash or a rival would repeat it.
    const ids = db.transaction(() => {
      if (!event || getFact(db, `spool:${name}`) || !existsSync(path)) return [];
      setFact(db, `spool:${name}`, true);
      return commitHook(db, event);
    });
    rmSync(path, { force: true });
    forgetFact(db, `spool:${name}`);
    return ids;
  });
}
