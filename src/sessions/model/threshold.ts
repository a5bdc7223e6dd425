import { linesOf } from "../../transcript/scan.ts";
import type { Reading } from "../../vendors/format.ts";
import { FORMATS, readLine } from "../../vendors/formats.ts";
import type { VendorName } from "../../vendors/names.ts";

/** A session is worth recording from its first real prompt, or from this many lines that are not known bookkeeping. */
export const THRESHOLD = 10;
const MAX_LINES_READ_IN_A_HOOK = 2000;

/** Lines that we do not recognise count too, so a changed format fails towards being recorded. */
export function weightOf({ role, entries }: Reading): number {
  if (entries.some(({ kind }) => kind === "prompt")) return THRESHOLD;
  return role === "bookkeeping" ? 0 : 1;
}

/** For a run that no watcher has looked at. */
export function crossesThreshold(vendor: VendorName, path: string | null): boolean {
  let weight = 0;
  let lines = 0;
  for (const line of path === null ? [] : linesOf(path)) {
    weight += weightOf(readLine(FORMATS[vendor], line));
    if (weight >= THRESHOLD || ++lines === MAX_LINES_READ_IN_A_HOOK) break;
  }
  return weight >= THRESHOLD;
}
