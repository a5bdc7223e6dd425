import { claude } from "./claude/index.ts";
import { codex } from "./codex/index.ts";
import { gemini } from "./gemini/index.ts";
import type { VendorName } from "./names.ts";
import type { Vendor } from "./vendor.ts";

export const VENDORS: Record<VendorName, Vendor> = { claude, codex, gemini };
