import { type Fields, text } from "../../base/loose.ts";
import {
  endOf,
  type HookReaders,
  notificationOf,
  pathIn,
  promptOf,
  startOf,
  stopOf,
  subagentOf,
} from "../hook-payload.ts";
import type { Conversation } from "../vendor.ts";
import { usualSubagentPath } from "./sessions.ts";

export const HOOKS: HookReaders = {
  SessionStart: startOf,
  UserPromptSubmit: (payload) => promptOf(payload, !text(payload.prompt).startsWith("<task-notification>")),
  Stop: stopOf,
  StopFailure: stopOf,
  Notification: (payload) => notificationOf(payload, ["permission_prompt", "elicitation_dialog"]),
  SubagentStart: (payload, session) => subagentOf("subagent_start", payload, subagentPath(payload, session)),
  // Compaction reports the stop of a nameless subagent that never started and has no file.
  SubagentStop: (payload, session) =>
    payload.agent_type === "" ? null : subagentOf("subagent_stop", payload, subagentPath(payload, session)),
  SessionEnd: endOf,
};

function subagentPath(payload: Fields, { cwd, transcriptPath }: Conversation): string | null {
  const usual = transcriptPath && usualSubagentPath(transcriptPath, text(payload.agent_id));
  return pathIn(payload.agent_transcript_path, cwd) ?? usual;
}
