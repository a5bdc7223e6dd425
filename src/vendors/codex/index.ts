import { fields } from "../../base/loose.ts";
import { toAgentId } from "../../protocol/ids.ts";
import { dated } from "../reading.ts";
import type { Vendor } from "../vendor.ts";
import { HOOKS, readHook } from "./hooks.ts";
import { findAgent, findConversation } from "./processes.ts";
import { meaningOf } from "./records.ts";
import { configFolder, externalTitle, locateTranscript } from "./rollouts.ts";
import { summaryRun } from "./summary.ts";

export const codex: Vendor = {
  name: "codex",
  displayName: "Codex",
  readHook,
  findAgent,
  findConversation,
  locateTranscript,
  readRecord: (record) => dated(meaningOf(fields(record)), record),
  mayHoldTitle: () => false,
  externalTitle,
  reportedActivity: () => null,
  resumeCommand: (id) => ["codex", "resume", toAgentId(id)],
  configFolder,
  hookSetup: {
    file: "hooks.json",
    events: Object.keys(HOOKS),
    // The most that Codex allows a SessionEnd hook.
    timeout: 3,
    trustStep:
      "Codex skips hooks until you trust them: start `codex` and accept lastword's hooks in its review dialog.",
    disabledBy: () => null,
  },
  summaryRun,
};
