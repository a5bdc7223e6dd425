import { linesOf } from "../../transcript/scan.ts";
import { FORMATS, readLine } from "../../vendors/formats.ts";
import type { VendorName } from "../../vendors/names.ts";
import { THRESHOLD, weightOf } from "../model/threshold.ts";

const MAX_LINES_READ_IN_A_HOOK = 2000;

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
