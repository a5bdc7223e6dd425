import { parseJson } from "../base/json.ts";
import { claude } from "./claude/index.ts";
import { codex } from "./codex/index.ts";
import { gemini } from "./gemini/index.ts";
import type { VendorName } from "./names.ts";
import type { Reading, Vendor } from "./vendor.ts";

export { withoutSessionVariables } from "./environment.ts";

export const VENDORS: Record<VendorName, Vendor> = { claude, codex, gemini };

/** Reads one raw line of a transcript. A line that is not JSON is `unknown`. */
export function readLine(vendor: Vendor, line: string): Reading {
  return vendor.readRecord(parseJson(line));
}
