// A server's conversation, page by page.

import type { ReadApi } from "../client/read-api.ts";
import { titleBlock } from "../conversation/markdown.ts";
import type { ConversationItem } from "../protocol/views.ts";
import type { Session } from "../sessions/model/record.ts";
import { formatOf } from "../vendors/formats.ts";

export interface Transcript {
  id: string;
  /** A subagent's, if given. */
  agentId?: string;
}

/** Oldest first. An item that its agent wrote again is given once. */
export async function* itemsFrom(
  api: ReadApi,
  { id, agentId }: Transcript,
  line: number,
): AsyncGenerator<ConversationItem> {
  let earlier = new Set<string>();
  for (let from = line; ; ) {
    const { items, end, has_later } = await api.conversation(id, { agentId, from });
    yield* items.filter(({ key }) => !earlier.has(key));
    if (!has_later || !(end > from)) return;
    [from, earlier] = [end, new Set(items.map(({ key }) => key))];
  }
}

/** The line on which the last `turns` turns that stand begin. */
export async function startOfLast(api: ReadApi, { id, agentId }: Transcript, turns: number): Promise<number> {
  let wanted = turns;
  for (let before: number | undefined; ; ) {
    const { items, start, has_earlier } = await api.conversation(id, { agentId, before });
    const prompts = items.filter(({ kind, undone }) => kind === "prompt" && !undone);
    if (prompts.length >= wanted) return prompts.at(-wanted)?.line ?? 0;
    if (!has_earlier || !(start < (before ?? Number.POSITIVE_INFINITY))) return 0;
    [before, wanted] = [start, wanted - prompts.length];
  }
}

export function headingOf({ id, title, vendor, place, cwd }: Session): string {
  return titleBlock({ ...place, title: title?.text, agent: formatOf(vendor).displayName, cwd, session_id: id });
}
