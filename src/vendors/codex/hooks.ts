import { fields, text } from "../../base/loose.ts";
import {
  endOf,
  type HookReaders,
  parseHookPayload,
  pathIn,
  promptOf,
  startOf,
  stopOf,
  subagentOf,
} from "../hook-payload.ts";
import type { HookReport } from "../vendor.ts";

export const HOOKS: HookReaders = {
  SessionStart: startOf,
  UserPromptSubmit: (payload) => promptOf(payload, true),
  Stop: stopOf,
  Interrupt: stopOf,
  // Codex has no notification hook. This one fires only when it is about to ask, and silence leaves the choice to the user.
  PermissionRequest: () => ({
    kind: "notification",
    message: "Codex needs your permission",
    notificationType: "permission_prompt",
    waitsForUser: true,
  }),
  SubagentStart: (payload, { cwd, transcriptPath }) =>
    subagentOf("subagent_start", payload, pathIn(payload.agent_transcript_path, cwd) ?? transcriptPath),
  SubagentStop: (payload, { cwd }) => subagentOf("subagent_stop", payload, pathIn(payload.agent_transcript_path, cwd)),
  SessionEnd: endOf,
};

/** A hook fired inside a subagent has the parent's session id, but the subagent's transcript and turn. */
export function readHook(payload: unknown): HookReport | null {
  const report = parseHookPayload(payload, HOOKS);
  if (!report || !text(fields(payload).agent_id)) return report;
  if (report.kind !== "subagent_start" && report.kind !== "subagent_stop") return null;
  return report.transcriptPath === report.agentTranscriptPath ? { ...report, transcriptPath: null } : report;
}
