import { mask } from "../../redaction/mask.ts";
import type { Entry } from "../../vendors/format.ts";
import type { Title } from "./record.ts";

const MAX_CHARS: Record<Title["source"], number> = { prompt: 80, agent: 120, user: 120 };
/** Enough for any secret that begins in the part that is kept. */
const MASKED_CHARS = 16 * 1024;

/** The text's first line. It is masked before it is cut, because half a secret is no longer recognised. */
export function titleFrom(text: string, source: Title["source"]): Title | null {
  const [line = ""] = mask(text.trimStart().slice(0, MASKED_CHARS)).split(/[\r\n]/, 1);
  const chars = [...line.replace(/\s+/g, " ").trim().toWellFormed()];
  const max = MAX_CHARS[source];
  if (chars.length === 0) return null;
  return { text: chars.length > max ? `${chars.slice(0, max - 1).join("")}…` : chars.join(""), source };
}

/** The titles that an agent or its user gave, oldest first. */
export function givenTitles(entries: Entry[]): Title[] {
  return entries.flatMap(
    (entry) => (entry.kind === "title" && titleFrom(entry.text, entry.byUser ? "user" : "agent")) || [],
  );
}
