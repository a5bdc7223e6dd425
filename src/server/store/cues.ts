import type { CueKind } from "../../conversation/activity.ts";

/** Null for a notification that says nothing about the turn. */
export function cueOfNotification(type: string): CueKind | null {
  if (/idle/i.test(type)) return "stopped";
  return /permission|elicitation_(url_)?dialog|approval|needs_input/i.test(type) ? "asking" : null;
}
