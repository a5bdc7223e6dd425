import { launcher as claude } from "./claude/launch.ts";
import { launcher as codex } from "./codex/launch.ts";
import { launcher as gemini } from "./gemini/launch.ts";
import type { Launcher } from "./launch-profile.ts";
import type { VendorName } from "./names.ts";

export const LAUNCHERS: Record<VendorName, Launcher> = { claude, codex, gemini };
