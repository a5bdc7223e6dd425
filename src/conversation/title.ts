import { maskedExcerpt, oneLine } from "./excerpt.ts";

export interface Title {
  text: string;
  source: "prompt" | "agent" | "user";
}

const MAX_CHARS: Record<Title["source"], number> = { prompt: 80, agent: 120, user: 120 };
const RANK: Record<Title["source"], number> = { prompt: 0, agent: 1, user: 2 };

/** The text's first line. */
export function titleFrom(text: string, source: Title["source"]): Title | null {
  const [line = ""] = maskedExcerpt(text, 4000).split(/[\r\n]/, 1);
  const chars = [...oneLine(line)];
  const max = MAX_CHARS[source];
  if (chars.length === 0) return null;
  return { text: chars.length > max ? `${chars.slice(0, max - 1).join("")}…` : chars.join(""), source };
}

/** The first prompt's title holds until the agent has a better one, and that until the user gives one. */
export function mayReplace(title: Title, current: Title | null): boolean {
  return !current || RANK[title.source] >= RANK[current.source];
}
