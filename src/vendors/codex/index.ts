import type { Vendor } from "../vendor.ts";
import { format } from "./format.ts";
import { HOOKS, readHook } from "./hooks.ts";
import { findAgent, findConversation, runsBeside } from "./processes.ts";
import {
  configFolder,
  earlierTranscripts,
  externalTitle,
  findSubagents,
  latestTranscript,
  locateTranscript,
} from "./rollouts.ts";
import { summaryRun } from "./summary.ts";

export const codex: Vendor = {
  ...format,
  readHook,
  findAgent,
  findConversation,
  runsBeside,
  locateTranscript,
  earlierTranscripts,
  latestTranscript,
  findSubagents,
  externalTitle,
  configFolder,
  hookSetup: {
    file: "hooks.json",
    events: Object.keys(HOOKS),
    shortcut: { events: ["UserPromptSubmit", "Stop", "Interrupt"] },
    // The most that Codex allows a SessionEnd hook.
    timeout: 3,
    trustStep:
      "Codex skips hooks until you trust them: start `codex` and accept lastword's hooks in its review dialog.",
    windowsShell: "cmd",
  },
  summaryRun,
};
