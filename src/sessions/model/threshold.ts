import type { Reading } from "../../vendors/format.ts";

/** A session is worth recording from its first real prompt, or from this many lines that are not known bookkeeping. */
export const THRESHOLD = 10;

/** Lines that we do not recognise count too, so a changed format fails towards being recorded. */
export function weightOf({ role, entries }: Reading): number {
  if (entries.some(({ kind }) => kind === "prompt")) return THRESHOLD;
  return role === "bookkeeping" ? 0 : 1;
}
