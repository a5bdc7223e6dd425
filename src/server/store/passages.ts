// What is said and changed in a conversation, as a store keeps it for the recap and the search.

import type { Effects } from "../../conversation/step.ts";
import type { RecapItem } from "../../protocol/views.ts";
import { storable } from "../requests.ts";

const MAX_PASSAGE_CHARS = 200_000;

export interface Passage {
  stream: number;
  line: number | null;
  /** A later passage with the same key replaces this one. */
  key: string | null;
  /** `typed` is what the user typed that is no prompt. It is searched, and not part of the recap. */
  type: RecapItem["type"] | "typed";
  timestamp: string;
  /** For `write` and `edit`, the file's path. */
  content: string;
}

type Place = Pick<Passage, "stream" | "line" | "timestamp">;

export const isFileChange = ({ type }: Pick<Passage, "type">): boolean => type === "write" || type === "edit";

export function passagesOf({ entries, changes }: Pick<Effects, "entries" | "changes">, place: Place): Passage[] {
  const passage = (type: Passage["type"], content: string, key?: string): Passage => ({
    ...place,
    key: key === undefined ? null : storable(`${type} ${key}`, 300),
    type,
    content: storable(content, MAX_PASSAGE_CHARS),
  });
  const said = entries.flatMap((entry) => {
    if (entry.kind === "prompt" || entry.kind === "answer") return passage("user_prompt", entry.text, entry.key);
    if (entry.kind === "command" || (entry.kind === "context" && entry.isQueued)) return passage("typed", entry.text);
    if (entry.kind === "reply") return passage("assistant_text", entry.text, entry.key);
    return entry.kind === "tool_call" && entry.plan ? passage("plan", entry.plan, entry.key) : [];
  });
  return [...said, ...changes.map(({ how, path }) => passage(how, path))];
}

export function recapItem({ type, content, timestamp }: Passage): RecapItem {
  return {
    type: type === "typed" ? "user_prompt" : type,
    content,
    timestamp,
    ...(isFileChange({ type }) && { file_path: content }),
  };
}
