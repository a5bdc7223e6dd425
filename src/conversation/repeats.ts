// Tells which records have been read before, and which turn a record descends from.

import type { Reading } from "../vendors/format.ts";
import { markOf } from "./mark.ts";
import { type Conversation, currentTurn, type SeenRecord } from "./state.ts";

/** The first few ids are kept with the latest, because an agent that writes a conversation again starts at the top. */
const FIRST_KEPT = 16;
const MAX_KEPT = 256;

export function shortId(id: string): string {
  return id.length <= 80 ? id : `${markOf(id)}`;
}

export function seenAs(state: Conversation, id: string | null | undefined): SeenRecord | undefined {
  return id ? state.seen[state.seenIds.lastIndexOf(shortId(id))] : undefined;
}

export function remember(state: Conversation, id: string, record: SeenRecord): void {
  state.seenIds.push(shortId(id));
  if (state.seen.push(record) <= MAX_KEPT) return;
  state.seenIds.splice(FIRST_KEPT, 1);
  state.seen.splice(FIRST_KEPT, 1);
}

export function markOfRecord({ entries }: Reading): number {
  const texts = entries.map((entry) => ("text" in entry ? entry.text : entry.kind === "tool_call" ? entry.input : ""));
  return markOf(texts.map((text) => text.length + text.slice(0, 64)).join());
}

/** Once a replay has begun, a record too old to be remembered is known by its time. */
export function isRepeat(state: Conversation, reading: Reading): boolean {
  if (reading.id === undefined) return false;
  const seen = seenAs(state, reading.id);
  const mayBeForgotten = state.replay === "ids" && state.seen.length >= MAX_KEPT;
  const isOld = seen
    ? seen.mark === markOfRecord(reading)
    : mayBeForgotten && Date.parse(reading.timestamp ?? "") < state.time;
  if (state.replay !== "compaction") state.replay = isOld ? "ids" : null;
  return isOld;
}

/** After a compaction, the first prompt that is not an earlier turn's is new. A rewind will name a turn by its new id. */
export function isKeptByCompaction(state: Conversation, { role, entries, id }: Reading): boolean {
  if (state.replay !== "compaction" || role !== "conversation") return false;
  const prompt = entries.find((entry) => entry.kind === "prompt");
  const turn = prompt && state.turns.findLast(({ mark }) => mark === markOfPrompt(prompt.text));
  if (turn && id) turn.id = shortId(id);
  if (prompt && !turn) state.replay = null;
  return state.replay !== null;
}

export function markOfPrompt(prompt: string): number {
  return markOf(prompt.trimStart().slice(0, 200));
}

/** Of a list of the conversation so far, the messages that have had no record of their own. */
export function unseenAmong(state: Conversation, restated: Reading[]): Reading[] {
  const compaction = restated.find(({ entries }) => entries.some(({ kind }) => kind === "compaction"));
  const known = restated.findLastIndex(({ id }) => seenAs(state, id));
  if (state.serial === 0)
    return restated.slice(known + 1).map((reading) => (reading === compaction ? { ...reading, facts: [] } : reading));
  if (known >= 0) return restated.slice(known + 1);
  // All have new ids, and are remembered so that the next list is known.
  for (const reading of restated.slice(-MAX_KEPT / 2)) {
    if (reading.id) remember(state, reading.id, { mark: markOfRecord(reading), turn: currentTurn(state) });
  }
  return compaction ? [{ ...compaction, id: undefined, facts: [] }] : [];
}

/** The latest turn on the way to a record's parent. Undefined if that cannot be told. */
export function baseOf(state: Conversation, { parent }: Reading): number | undefined {
  // Where no record names a parent, a root says nothing.
  if (parent === undefined || (parent === null && !state.has.parents)) return undefined;
  if (parent === null) return 0;
  const sibling = (): number | undefined => state.turns.find((turn) => turn.parent === shortId(parent))?.serial;
  return seenAs(state, parent)?.turn ?? before(sibling());
}

const before = (serial: number | undefined): number | undefined => (serial === undefined ? undefined : serial - 1);
