import { fields } from "../../base/loose.ts";
import { toAgentId } from "../../protocol/ids.ts";
import { endOf, type HookReaders, notificationOf, promptOf, readPayload, startOf, stopOf } from "../payload.ts";
import { dated } from "../reading.ts";
import type { Vendor } from "../vendor.ts";
import { meaningOf } from "./records.ts";
import { configFolder, findAgent, findConversation, locateTranscript } from "./sessions.ts";
import { summaryRun } from "./summary.ts";

const HOOKS: HookReaders = {
  SessionStart: startOf,
  BeforeAgent: (payload) => promptOf(payload, true),
  AfterAgent: stopOf,
  Notification: (payload) => notificationOf(payload, ["ToolPermission"]),
  SessionEnd: endOf,
};

export const gemini: Vendor = {
  name: "gemini",
  displayName: "Gemini CLI",
  readHook: (payload) => readPayload(payload, HOOKS),
  findAgent,
  findConversation,
  locateTranscript,
  readRecord: (record) => dated(meaningOf(fields(record)), record),
  mayHoldTitle: (line) => line.includes('"summary"'),
  externalTitle: () => null,
  reportedActivity: () => null,
  resumeCommand: (id) => ["gemini", "--resume", toAgentId(id)],
  configFolder,
  hookSetup: {
    file: "settings.json",
    events: Object.keys(HOOKS),
    timeout: 10_000,
    trustStep: null,
    disabledBy: (settings) =>
      fields(fields(settings).hooksConfig).enabled === false ? '"hooksConfig": {"enabled": false}' : null,
  },
  summaryRun,
};
