// What is said and changed in a conversation, as a store keeps it for the recap and the search.

import type { RecapItem } from "../../protocol/views.ts";
import type { Entry } from "../../vendors/format.ts";
import { storable } from "../requests.ts";

const MAX_PASSAGE_CHARS = 200_000;

export interface Passage {
  stream: number;
  line: number | null;
  /** A later passage with the same key replaces this one. */
  key: string | null;
  type: RecapItem["type"];
  timestamp: string;
  /** For `write` and `edit`, the file's path. */
  content: string;
}

export const isFileChange = ({ type }: Pick<Passage, "type">): boolean => type === "write" || type === "edit";

export function passagesOf(entry: Entry, place: Pick<Passage, "stream" | "line" | "timestamp">): Passage[] {
  return contentsOf(entry).map(([type, content], index) => ({
    ...place,
    key: entry.key === undefined ? null : storable(`${entry.kind} ${index} ${entry.key}`, 300),
    type,
    content: storable(content, MAX_PASSAGE_CHARS),
  }));
}

type Content = [type: Passage["type"], content: string];

function contentsOf(entry: Entry): Content[] {
  if (entry.kind === "prompt") return [["user_prompt", entry.text]];
  if (entry.kind === "reply") return [["assistant_text", entry.text]];
  if (entry.kind !== "tool_call") return [];
  const changes = entry.changes.map(({ how, path }): Content => [how, path]);
  return entry.plan ? [["plan", entry.plan], ...changes] : changes;
}

export function recapItem({ type, content, timestamp }: Passage): RecapItem {
  return { type, content, timestamp, ...(isFileChange({ type }) && { file_path: content }) };
}
