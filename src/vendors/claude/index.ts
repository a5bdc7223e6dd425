import { parseHookPayload } from "../hook-payload.ts";
import type { Vendor } from "../vendor.ts";
import { format } from "./format.ts";
import { HOOKS } from "./hooks.ts";
import {
  configFolder,
  findAgent,
  findConversation,
  findSubagents,
  locateTranscript,
  reportedActivity,
} from "./sessions.ts";
import { summaryRun } from "./summary.ts";

export const claude: Vendor = {
  ...format,
  readHook: (payload) => parseHookPayload(payload, HOOKS),
  findAgent,
  findConversation,
  locateTranscript,
  findSubagents,
  reportedActivity,
  configFolder,
  hookSetup: {
    file: "settings.json",
    events: Object.keys(HOOKS),
    shortcut: { events: ["UserPromptSubmit", "Stop", "StopFailure"], pidVariable: "CLAUDE_PID" },
    timeout: 10,
    trustStep: null,
    windowsShell: null,
  },
  summaryRun,
};
