import { setImmediate as nextTurn } from "node:timers/promises";
import type { ConversationItem, ConversationPage, ItemContent } from "../protocol/views.ts";
import type { Entry, Format } from "../vendors/format.ts";
import { readLine } from "../vendors/formats.ts";
import { readGap } from "./gaps.ts";
import type { Direction, Store, StoredLine, Stream } from "./store/store.ts";

const PAGE_ITEMS = 120;
const CHUNK_BYTES = 256 * 1024;
/** A page stops here even if it is empty, so that a long run of bookkeeping costs a bounded time. */
const MAX_CHUNKS = 64;
const MAX_MESSAGE_CHARS = 50_000;
const MAX_FOLDED_CHARS = 10_000;

/** One page of readable items, starting next to `line`. Its cost does not depend on the transcript's length. */
export async function readPage(
  store: Store,
  format: Format,
  stream: Stream,
  way: Direction,
  line: number,
): Promise<ConversationPage> {
  const origin = Math.min(line, way === "before" ? stream.lastLine + 1 : stream.lastLine);
  const groups: ConversationItem[][] = [];
  let reached = origin;
  let count = 0;
  for (let chunks = 0; chunks < MAX_CHUNKS && count < PAGE_ITEMS; chunks++) {
    const lines = await store.readLines(stream, way, reached, CHUNK_BYTES);
    if (lines.length === 0) break;
    for (const stored of lines) {
      const items = itemsOf(format, stored);
      groups.push(items);
      reached = stored.number;
      count += items.length;
      if (count >= PAGE_ITEMS) break;
    }
    await nextTurn();
  }
  const [start, end] = way === "before" ? [reached, origin] : [origin + 1, reached + 1];
  return {
    items: (way === "before" ? groups.reverse() : groups).flat(),
    start,
    end,
    has_earlier: await store.hasLines(stream, "before", start),
    has_later: await store.hasLines(stream, "after", end - 1),
  };
}

function itemsOf(format: Format, { number: line, body }: StoredLine): ConversationItem[] {
  const text = body.toString();
  const { role, entries, timestamp } = readLine(format, text);
  const item = (content: ItemContent, key: string): ConversationItem => {
    const limit = content.kind === "prompt" || content.kind === "reply" ? MAX_MESSAGE_CHARS : MAX_FOLDED_CHARS;
    const cut = Math.max(0, content.text.length - limit);
    return { ...content, text: content.text.slice(0, limit).toWellFormed(), cut, key, line, timestamp };
  };
  const gap = readGap(text);
  if (gap) return [item({ kind: "gap", text: gap.cause, bytes: gap.bytes }, `${line}`)];
  if (role === "unknown" && entries.length === 0) return [item({ kind: "unrecognised", text }, `${line}`)];
  return entries.flatMap((entry, index) => {
    const content = contentOf(entry);
    return content ? item(content, entry.key === undefined ? `${line} ${index}` : `${entry.kind} ${entry.key}`) : [];
  });
}

function contentOf(entry: Entry): ItemContent | null {
  switch (entry.kind) {
    case "title":
      return null;
    case "tool_call":
      return { kind: entry.kind, call_id: entry.callId, name: entry.name, text: legible(entry.input) };
    case "tool_result": {
      const { kind, callId, text, isError, agentId = null } = entry;
      return { kind, call_id: callId, text, is_error: isError, agent_id: agentId };
    }
    default:
      return { kind: entry.kind, text: entry.text };
  }
}

/** A call's JSON arguments as `name: value` lines, so that commands and code appear without their escapes. */
function legible(input: string): string {
  const shown = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));
  if (!input.startsWith("{")) return input;
  try {
    return Object.entries(JSON.parse(input) as object)
      .map(([name, value]) => `${name}:${shown(value).includes("\n") ? "\n" : " "}${shown(value)}`)
      .join("\n");
  } catch {
    return input;
  }
}
