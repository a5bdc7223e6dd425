// A hook that cannot have the database in time leaves its event in a file here, for whoever has the database next.

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../../base/files.ts";
import { ensureFolder, homePath } from "../../base/home.ts";

const SUFFIX = ".v1.json";

/** Oldest first. A file of another format is not listed, and so is left untouched. */
export function spooledFiles(): string[] {
  const folder = homePath("spool");
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.filter((name) => name.endsWith(SUFFIX)).sort();
}

export function writeSpoolFile(at: number, content: object): void {
  const name = `${String(at).padStart(15, "0")}-${process.pid}${SUFFIX}`;
  writeAtomically(join(ensureFolder("spool"), name), JSON.stringify(content));
}
