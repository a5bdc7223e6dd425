import type { End } from "../sessions/model/end.ts";

const BY_REASON: Record<string, string> = { clear: "cleared", resume: "left for another", logout: "logged out" };
const BY_DETAIL: Record<string, string> = { superseded: "left for another", paused: "recording paused" };

/** How a run ended, as a verb that a time can follow. */
export function endInWords({ cause, reason, detail }: End): string {
  const among = (words: Record<string, string>, name: string): string | undefined =>
    Object.hasOwn(words, name) ? words[name] : undefined;
  switch (cause) {
    case "agent_gone":
      return "died";
    case "reboot":
      return "died in a reboot";
    case "idle":
      return "went silent";
    case "server":
      return "ended by the server";
    case "hook":
      return among(BY_REASON, reason) ?? "quit";
    case "lastword":
      return among(BY_DETAIL, detail ?? "") ?? (detail ?? "ended").replaceAll("_", " ");
  }
}

/** With what the last turn was left in, where that is worth the room in a list. */
export function endInBrief(end: End): string {
  const kind = end.lastTurn?.kind;
  const left = kind === "waiting" ? " waiting" : kind === "cut_off" || kind === "unwritten" ? " mid-turn" : "";
  return endInWords(end) + (end.cause === "agent_gone" || end.cause === "hook" ? left : "");
}
