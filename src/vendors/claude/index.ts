import { fields } from "../../base/loose.ts";
import { toAgentId } from "../../protocol/ids.ts";
import { readPayload } from "../payload.ts";
import { dated } from "../reading.ts";
import type { Vendor } from "../vendor.ts";
import { HOOKS } from "./hooks.ts";
import { meaningOf } from "./records.ts";
import { configFolder, findAgent, findConversation, locateTranscript, reportedActivity } from "./sessions.ts";
import { summaryRun } from "./summary.ts";

export const claude: Vendor = {
  name: "claude",
  displayName: "Claude Code",
  readHook: (payload) => readPayload(payload, HOOKS),
  findAgent,
  findConversation,
  locateTranscript,
  readRecord: (record) => dated(meaningOf(fields(record)), record),
  mayHoldTitle: (line) => line.includes('-title"') || line.includes('"leafUuid"'),
  externalTitle: () => null,
  reportedActivity,
  resumeCommand: (id) => ["claude", "--resume", toAgentId(id)],
  configFolder,
  hookSetup: {
    file: "settings.json",
    events: Object.keys(HOOKS),
    timeout: 10,
    trustStep: null,
    disabledBy: (settings) => (fields(settings).disableAllHooks === true ? '"disableAllHooks": true' : null),
  },
  summaryRun,
};
