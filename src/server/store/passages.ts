// What is said, run and changed in a conversation, as a store keeps it for the recap and the search.

import { stripVTControlCharacters } from "node:util";
import { shortId } from "../../conversation/repeats.ts";
import type { Call } from "../../conversation/state.ts";
import type { Effects } from "../../conversation/step.ts";
import { filesReadBy, givesOutput, isCommand } from "../../conversation/tools.ts";
import type { RecapItem } from "../../protocol/views.ts";
import type { ToolResult } from "../../vendors/format.ts";
import { storable } from "../requests.ts";

const MAX_PASSAGE_CHARS = 200_000;
/** Of a command and of its output. An error tends to be at one end. */
const END_CHARS = 2000;

/** These are searched, and not part of the recap. `typed` is what the user typed that is no prompt. */
export const SEARCH_ONLY = ["typed", "command", "output", "read"] as const;

export interface Passage {
  stream: number;
  line: number | null;
  /** A later passage with the same key replaces this one. */
  key: string | null;
  type: RecapItem["type"] | (typeof SEARCH_ONLY)[number];
  timestamp: string;
  /** For `read`, `write` and `edit`, the file's path. */
  content: string;
}

type Place = Pick<Passage, "stream" | "line" | "timestamp">;

type Kind = [type: Passage["type"], content: string];

/** `open` is the calls that had no result before this line. */
export function passagesOf(
  { entries, changes }: Pick<Effects, "entries" | "changes">,
  place: Place,
  open: Call[] = [],
): Passage[] {
  const passage = (type: Passage["type"], content: string, key?: string): Passage => ({
    stream: place.stream,
    line: place.line,
    timestamp: place.timestamp,
    key: key === undefined ? null : storable(`${type} ${key}`, 300),
    type,
    content: storable(content, MAX_PASSAGE_CHARS),
  });
  const calls = [...open];
  const said = entries.flatMap((entry) => {
    if (entry.kind === "prompt" || entry.kind === "answer") return passage("user_prompt", entry.text, entry.key);
    if (entry.kind === "command" || (entry.kind === "context" && entry.isQueued)) return passage("typed", entry.text);
    if (entry.kind === "context" && entry.label === "Output") return passage("output", bothEnds(entry.text));
    if (entry.kind === "reply") return passage("assistant_text", entry.text, entry.key);
    if (entry.kind === "tool_result") return ofResult(entry, calls).map((kind) => passage(...kind, entry.key));
    if (entry.kind !== "tool_call") return [];
    if (entry.plan) return passage("plan", entry.plan, entry.key);
    const call = { id: shortId(entry.callId), name: entry.name, input: entry.subject ?? "", changes: entry.changes };
    calls.push(call);
    return ofCall(call).map((kind, index) => passage(...kind, entry.key && `${entry.key} ${index}`));
  });
  return [...said, ...changes.map(({ how, path }) => passage(how, path))];
}

function ofCall(call: Call): Kind[] {
  const ran: Kind[] = isCommand(call) && call.input && !call.changes?.length ? [["command", bothEnds(call.input)]] : [];
  return [
    ...ran,
    ...filesReadBy({ ...call, input: call.input.slice(0, END_CHARS) }).map((path): Kind => ["read", path]),
  ];
}

/** What a file holds is left out: every session that read it would be found by it. */
function ofResult({ callId, text, output = text, isError }: ToolResult, calls: Call[]): Kind[] {
  const call = calls.findLast(({ id }) => id === shortId(callId));
  const isOutput = call && givesOutput(call) && (isError || filesReadBy(call).length === 0);
  return isOutput && output.trim() ? [["output", bothEnds(output)]] : [];
}

function bothEnds(text: string): string {
  const ends = text.length > 2 * END_CHARS ? `${text.slice(0, END_CHARS)}\n…\n${text.slice(-END_CHARS)}` : text;
  return stripVTControlCharacters(ends);
}

export function recapItem({ type, content, timestamp }: Passage): RecapItem {
  const isFileChange = type === "write" || type === "edit";
  return { type: type as RecapItem["type"], content, timestamp, ...(isFileChange && { file_path: content }) };
}
