import { Reader } from "../../conversation/reader.ts";
import type { Conversation } from "../../conversation/state.ts";
import { isWorthRecording } from "../../conversation/threshold.ts";
import { linesOf } from "../../transcript/scan.ts";
import { FORMATS } from "../../vendors/formats.ts";
import type { VendorName } from "../../vendors/names.ts";

const MAX_LINES_READ_IN_A_HOOK = 2000;

/** The beginning of a transcript that no watcher has looked at, up to where it is worth recording. */
function readBeginning(vendor: VendorName, path: string | null): Conversation {
  const reader = new Reader(FORMATS[vendor], "");
  let lines = 0;
  for (const line of path === null ? [] : linesOf(path)) {
    reader.read(line, lines);
    if (isWorthRecording(reader.state) || ++lines === MAX_LINES_READ_IN_A_HOOK) break;
  }
  return reader.state;
}

export function crossesThreshold(vendor: VendorName, path: string | null): boolean {
  return isWorthRecording(readBeginning(vendor, path));
}

/** No turn has begun in it, and nothing in it may be one. */
export function isBlank(vendor: VendorName, path: string | null): boolean {
  const { phase, serial, unreadable } = readBeginning(vendor, path);
  return phase === "none" && serial === 0 && unreadable === 0;
}
