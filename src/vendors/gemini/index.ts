import {
  endOf,
  type HookReaders,
  notificationOf,
  parseHookPayload,
  promptOf,
  startOf,
  stopOf,
} from "../hook-payload.ts";
import type { Vendor } from "../vendor.ts";
import { format } from "./format.ts";
import { configFolder, findAgent, findConversation, findSubagents, locateTranscript } from "./sessions.ts";
import { summaryRun } from "./summary.ts";

const HOOKS: HookReaders = {
  SessionStart: startOf,
  BeforeAgent: (payload) => promptOf(payload, true),
  AfterAgent: stopOf,
  Notification: (payload) => notificationOf(payload, ["ToolPermission"]),
  SessionEnd: endOf,
};

export const gemini: Vendor = {
  ...format,
  readHook: (payload) => parseHookPayload(payload, HOOKS),
  findAgent,
  findConversation,
  locateTranscript,
  findSubagents,
  configFolder,
  hookSetup: {
    file: "settings.json",
    events: Object.keys(HOOKS),
    shortcut: { events: ["BeforeAgent", "AfterAgent"] },
    timeout: 10_000,
    trustStep: null,
    windowsShell: "PowerShell",
  },
  summaryRun,
};
