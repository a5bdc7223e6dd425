import type { Reading } from "../vendors/format.ts";
import type { Conversation } from "./state.ts";

export const THRESHOLD = 10;

/** Records that we do not recognise count a little, so a changed format fails towards being recorded. */
export function weightOf({ role, entries }: Reading): number {
  if (entries.some(({ kind }) => kind === "prompt" || kind === "reply" || kind === "tool_call")) return THRESHOLD;
  return role === "bookkeeping" ? 0 : 1;
}

/** From its first prompt, reply or tool call, or from ten records that are not the agent's bookkeeping. */
export function isWorthRecording({ weight }: Conversation): boolean {
  return weight >= THRESHOLD;
}
