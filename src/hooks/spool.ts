import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Database } from "../base/database.ts";
import { readJsonIfAny, writeAtomically } from "../base/files.ts";
import { ensureFolder, homePath } from "../base/home.ts";
import { transcriptSize } from "../sessions/inspect/evidence.ts";
import type { Hook } from "../sessions/model/hook.ts";
import { forgetFact, getFact, setFact } from "../sessions/store/facts.ts";
import { commitHook, prepareHook } from "./intake.ts";

// A hook that cannot have the database in time leaves its event here, for whoever has it next.

const FORMAT_VERSION = 1;
const MAX_FILES = 2000;

/** Oldest first. */
export function spooledFiles(): string[] {
  const folder = homePath("spool");
  return existsSync(folder)
    ? readdirSync(folder)
        .filter((name) => name.endsWith(`.v${FORMAT_VERSION}.json`))
        .sort()
    : [];
}

export function spoolHook(hook: Hook): void {
  const isDispensable = hook.report.kind !== "start" && hook.report.kind !== "end";
  if (spooledFiles().length >= MAX_FILES * (isDispensable ? 0.5 : 1)) throw new Error("the spool folder is full");
  const spooledSize = transcriptSize(hook.report.transcriptPath);
  const name = `${String(hook.at).padStart(15, "0")}-${process.pid}.v${FORMAT_VERSION}.json`;
  writeAtomically(join(ensureFolder("spool"), name), JSON.stringify({ ...hook, spooledSize }));
}

/** Commits each spooled hook once, and returns the ids of the records that they concerned. */
export function takeInSpool(db: Database): string[] {
  return spooledFiles().flatMap((name) => {
    const path = homePath("spool", name);
    const hook = readJsonIfAny(path) as Hook | undefined;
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
