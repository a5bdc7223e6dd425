// A hook that cannot have the database in time leaves its event in a file here, for whoever has the database next.
// So does the launcher, in a raw file, when a watcher has offered to take it in.

import { mkdirSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { writeAtomically } from "../../base/files.ts";
import { ensureFolder, homePath } from "../../base/home.ts";

const SUFFIX = ".v1.json";
export const RAW_SUFFIX = ".v1.raw";
const MAX_SET_ASIDE = 2000;

export const spoolPath = (name: string): string => homePath("spool", name);
export const setAsideFolder = (): string => homePath("spool-set-aside");

/** Oldest first. A file of another format is not listed, and so is left untouched. */
export function spooledFiles(): string[] {
  return filesIn(homePath("spool"));
}

export function setAsideFiles(): string[] {
  return filesIn(setAsideFolder());
}

export function writeSpoolFile(at: number, content: object): void {
  const name = `${String(at).padStart(15, "0")}-${process.pid}${SUFFIX}`;
  writeAtomically(join(ensureFolder("spool"), name), JSON.stringify(content));
}

/** Keeps a file that cannot be taken in, out of the way of those behind it. Only the latest are kept. */
export function setSpoolFileAside(name: string): void {
  mkdirSync(setAsideFolder(), { recursive: true, mode: 0o700 });
  const earlier = setAsideFiles();
  for (const old of earlier.slice(0, 1 - MAX_SET_ASIDE))
    rmSync(join(setAsideFolder(), old), { recursive: true, force: true });
  renameSync(spoolPath(name), join(setAsideFolder(), name));
}

function filesIn(folder: string): string[] {
  const names = statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(folder) : [];
  return names
    .filter((name) => name.endsWith(SUFFIX) || name.endsWith(RAW_SUFFIX))
    .sort()
    .map((name) => ({ name, at: firedAt(join(folder, name)) }))
    .sort((a, b) => a.at - b.at)
    .map(({ name }) => name);
}

/** A shell has no clock, so a raw file's time is that of its writing. */
export function firedAt(path: string): number {
  if (path.endsWith(RAW_SUFFIX)) return statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return Number.parseInt(basename(path), 10) || 0;
}
