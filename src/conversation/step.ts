import type { Entry, FileChange } from "../vendors/format.ts";
import type { Conversation, Position, Turn } from "./state.ts";
import { undoFrom } from "./turns.ts";

/** What a line comes to, for whoever keeps more than the state: a server's pages, recap and search. */
export interface Effects {
  /** Its entries, less those that have been seen before. */
  entries: Entry[];
  /** Files that calls have now been seen to change. */
  changes: FileChange[];
  /** Earlier lines that turn out to read differently. */
  revised: { at: Position; entries: Entry[] }[];
  /** Turns that have been undone, as ranges of lines, both ends included. */
  undone: { from: Position; to: Position }[];
}

/** The reading of one line, in the making. */
export interface Step extends Effects {
  state: Conversation;
  sessionId: string;
  at: Position;
}

/** Undoes `first` and the turns after it, whose lines go up to `to`. */
export function undo({ state, undone }: Step, first: Turn | undefined, to: Position): void {
  if (!first) return;
  undone.push({ from: first.at, to });
  undoFrom(state, first);
}
