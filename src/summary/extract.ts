import { oneLine, shortened } from "./excerpt.ts";
import type { Recap, TurnEnding } from "./recap.ts";

const MAX_PROMPT_CHARS = 400;
const MAX_REPLY_CHARS = 800;
const MAX_FILES_NAMED = 20;

/** The summary that needs no model: what was asked, the agent's last word, the files, and how the last turn ended. */
export function extractSummary(recap: Recap): string {
  const { firstPrompt, lastPrompt, promptCount, lastReply } = recap;
  const quoted = (label: string, said: string | null, limit: number): string | null =>
    said && `${label}: ${shortened(oneLine(said), limit)}`;
  const lines = [
    quoted("Asked", firstPrompt, MAX_PROMPT_CHARS),
    promptCount > 1 && quoted(`Last asked (of ${promptCount} prompts)`, lastPrompt, MAX_PROMPT_CHARS),
    quoted("Last said", lastReply, MAX_REPLY_CHARS),
    filesLine(recap, MAX_FILES_NAMED),
    endingLine(recap.ending),
  ];
  return lines.filter(Boolean).join("\n") || "No prompt or reply could be read from this session.";
}

export function filesLine({ files, hasMoreFiles }: Recap, limit: number): string | null {
  if (files.length === 0) return null;
  const unnamed = files.length - limit;
  const rest = unnamed > 0 ? ` and ${hasMoreFiles ? "over " : ""}${unnamed} more` : "";
  return `Files changed: ${files.slice(0, limit).map(oneLine).join(", ")}${rest}`;
}

export function endingLine(ending: TurnEnding | null): string | null {
  switch (ending?.kind) {
    case undefined:
      return null;
    case "finished":
      return "The last turn finished.";
    case "interrupted":
      return "The last turn was cut off: the user interrupted it.";
    case "unwritten":
      return "The last turn was cut off before the agent had written it to its transcript.";
    case "failed":
      return `The last turn was cut off by an error: ${oneLine(ending.cause)}`;
    case "cut_off":
      return `The last turn was cut off${ending.tool ? ` during a call to ${oneLine(ending.tool)}` : ""}.`;
  }
}
