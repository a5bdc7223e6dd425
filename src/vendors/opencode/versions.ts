// OpenCode changes its messages in place. This decides which versions of them become lines.

import { crc32 } from "../../base/checksum.ts";
import { fields, text } from "../../base/loose.ts";
import type { Message } from "./store/database.ts";

/** A prompt's parts are stored one by one. */
const PARTS_STORED_MS = 1000;

/** By message, what its last line was of: `true` for a message that will not change again. */
export type Written = Record<string, true | Version>;

interface Version {
  /** Its calls and how far each has come. */
  calls: string;
  checksum: number;
}

/** What a message's place tells, and its own fields do not. */
export interface Notes {
  /** Messages have been undone: this one follows the one named, or with null none. */
  follows?: string | null;
  /** It was typed into a turn, and the model got it or never did. */
  typed?: "mid_turn" | "queued";
}

export type Line = Message & { lastword?: Notes };

const timeOf = (message: Message | undefined, name: "created" | "completed"): number =>
  Number(fields(message?.info.time)[name]) || 0;

export function versionOf(message: Message): true | Version {
  if (message.info.role !== "assistant" || timeOf(message, "completed") > 0) return true;
  const states = message.parts.filter(({ type }) => type === "tool").map(({ state }) => text(fields(state).status));
  return {
    calls: states.filter((state) => state !== "pending").join(),
    checksum: crc32(JSON.stringify(message.parts)),
  };
}

export interface Source {
  /** Oldest first. */
  ids: string[];
  message(id: string): Message;
}

/**
 * The lines that are due, each noted in `written` as it is given. A message under way gets one when a call of its starts
 * or ends, and with `isLast`, when the agent has gone, whatever it holds.
 */
export function* linesDue({ ids, message }: Source, written: Written, isLast: boolean, now: number): Generator<Line> {
  const present = new Set(ids);
  let undone = Object.keys(written).filter((id) => !present.has(id));
  for (const [index, id] of ids.entries()) {
    const before = written[id];
    if (before === true) continue;
    const own = message(id);
    const version = versionOf(own);
    const notes: Notes = {};
    if (own.info.role === "user") {
      const [previous, next] = [
        nearest(ids.slice(0, index).reverse()),
        ids.slice(index + 1, index + 2).map(message)[0],
      ];
      const isBehindTurn = previous !== undefined && timeOf(previous, "completed") === 0;
      // It waits for the turn that it was typed into, so that lines keep the order in which the model met them.
      const mustWait = isBehindTurn
        ? !nearest(ids.slice(index + 1))
        : !next && Math.abs(now - timeOf(own, "created")) < PARTS_STORED_MS;
      if (mustWait && !isLast) return;
      if (timeOf(own, "created") < timeOf(previous, "completed")) notes.typed = "mid_turn";
      else if (isBehindTurn && next?.info.role !== "assistant") notes.typed = "queued";
      if (undone.length > 0) notes.follows = ids.slice(0, index).findLast((each) => written[each]) ?? null;
      for (const gone of undone) delete written[gone];
      undone = [];
    } else if (version !== true) {
      const isOver = isLast || nearest(ids.slice(index + 1)) !== undefined;
      const isNews = isOver
        ? own.parts.length > 0 && version.checksum !== before?.checksum
        : version.calls !== (before?.calls ?? "");
      if (!isNews) continue;
    }
    written[id] = version;
    yield Object.keys(notes).length > 0 ? { ...own, lastword: notes } : own;
  }

  /** The first of the model's messages among these. */
  function nearest(among: string[]): Message | undefined {
    for (const id of among) {
      const found = message(id);
      if (found.info.role === "assistant") return found;
    }
    return undefined;
  }
}

/** Of the messages that stood before a line, those that it says were undone. */
export function undoneBy({ lastword }: Line, standing: () => string[]): string[] {
  if (lastword?.follows === undefined) return [];
  const ids = standing();
  return ids.slice(ids.indexOf(lastword.follows ?? "") + 1);
}
