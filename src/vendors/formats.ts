import { format as claude } from "./claude/format.ts";
import { format as codex } from "./codex/format.ts";
import type { Format } from "./format.ts";
import { format as gemini } from "./gemini/format.ts";
import type { VendorName } from "./names.ts";

export const FORMATS: Record<VendorName, Format> = { claude, codex, gemini };
