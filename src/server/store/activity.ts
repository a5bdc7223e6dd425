import type { LiveActivity } from "../../protocol/views.ts";
import type { Reading } from "../../vendors/format.ts";

export function activityAfter(activity: LiveActivity, { turn, entries }: Reading): LiveActivity {
  if (turn === "closed") return "idle";
  if (activity !== "waiting") return turn === "open" ? "working" : activity;
  // Lines lag hooks: the call that needs permission may arrive after its notification. Only an answer ends the wait.
  return entries.some(({ kind }) => kind === "tool_result" || kind === "prompt") ? "working" : "waiting";
}

/** A subagent's turns are not the session's, but its calls can be what the user was asked about. */
export function activityAfterSubagent(activity: LiveActivity, { entries }: Reading): LiveActivity {
  return activity === "waiting" && entries.some(({ kind }) => kind === "tool_result") ? "working" : activity;
}

/** Null for a notification that says nothing about the turn. */
export function activityOfNotification(type: string): LiveActivity | null {
  if (/idle/i.test(type)) return "idle";
  return /permission|elicitation_(url_)?dialog|approval|needs_input/i.test(type) ? "waiting" : null;
}
