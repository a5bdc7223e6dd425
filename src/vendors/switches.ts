import { findSwitch as claude } from "./claude/switches.ts";
import { findSwitch as codex } from "./codex/switches.ts";
import { findSwitch as gemini } from "./gemini/switches.ts";
import type { VendorName } from "./names.ts";
import type { FindSwitch } from "./switch.ts";

/** Apart from `VENDORS`, so that no hook or watcher loads it. */
export const SWITCH_FINDERS: Record<VendorName, FindSwitch> = { claude, codex, gemini };
