import { join } from "node:path";
import { type Fields, text } from "../../base/loose.ts";
import {
  endOf,
  type HookReaders,
  notificationOf,
  parseHookPayload,
  promptOf,
  startOf,
  stopOf,
  subagentOf,
} from "../hook-payload.ts";
import type { Conversation, Vendor } from "../vendor.ts";
import { format } from "./format.ts";
import {
  configFolder,
  findAgent,
  findConversation,
  locateTranscript,
  subagentsBeside,
  subagentsFolder,
} from "./sessions.ts";
import { summaryRun } from "./summary.ts";

const HOOKS: HookReaders = {
  SessionStart: startOf,
  // It fires after every round of calls too, with no prompt.
  UserPromptSubmit: (payload) =>
    promptOf(
      payload,
      text(payload.submitted_prompt ?? payload.prompt) !== "" &&
        !text(payload.prompt).startsWith("<task-notification>"),
    ),
  Stop: (payload) => stopOf({ ...payload, session_crons: payload.crons }),
  StopFailure: stopOf,
  Notification(payload) {
    // It comes at once after each turn, and is all that tells of Esc.
    const endsTurn = payload.notification_type === "idle_prompt";
    return {
      ...notificationOf(payload, ["permission_prompt", "elicitation_dialog"]),
      endsTurn,
      askedAt: Date.parse(text(payload.timestamp)) || undefined,
    };
  },
  SubagentStart: (payload, session) => subagentOf("subagent_start", payload, subagentPath(payload, session)),
  SubagentStop: (payload, session) => subagentOf("subagent_stop", payload, subagentPath(payload, session)),
  SessionEnd: endOf,
};

/** Its `agent_transcript_path` is the parent's. */
function subagentPath({ agent_id }: Fields, { transcriptPath }: Conversation): string | null {
  return transcriptPath && join(subagentsFolder(transcriptPath), `agent-${text(agent_id)}.jsonl`);
}

export const qwen: Vendor = {
  ...format,
  readHook: (payload) => parseHookPayload(payload, HOOKS),
  findAgent,
  exitsSilently: true,
  findConversation,
  locateTranscript,
  findSubagents: ({ transcriptPath }, ids) =>
    transcriptPath && ids.length > 0 ? subagentsBeside(transcriptPath).filter(({ id }) => ids.includes(id)) : [],
  configFolder,
  hookSetup: {
    file: "settings.json",
    events: Object.keys(HOOKS),
    shortcut: { events: ["UserPromptSubmit", "Stop", "StopFailure"] },
    timeout: 10,
    trustStep: null,
    windowsShell: "cmd",
  },
  summaryRun,
};
