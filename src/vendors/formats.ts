import { parseJson } from "../base/json.ts";
import { format as claude } from "./claude/format.ts";
import { format as codex } from "./codex/format.ts";
import type { Format, Reading } from "./format.ts";
import { format as gemini } from "./gemini/format.ts";
import type { VendorName } from "./names.ts";

export const FORMATS: Record<VendorName, Format> = { claude, codex, gemini };

/** Reads one raw line of a transcript. A line that is not JSON is `unknown`. */
export function readLine(format: Format, line: string): Reading {
  return format.readRecord(parseJson(line));
}
