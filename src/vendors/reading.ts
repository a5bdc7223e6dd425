import { fields, text } from "../base/loose.ts";
import type { Entry, FileChange, Reading } from "./format.ts";

/** A reading before it has its record's time. */
export type Meaning = Omit<Reading, "timestamp">;

export function conversation(turn: Reading["turn"], entries: Entry[] = []): Meaning {
  return { role: "conversation", turn, entries };
}

export function bookkeeping(entries: Entry[] = []): Meaning {
  return { role: "bookkeeping", turn: null, entries };
}

export function unknown(): Meaning {
  return { role: "unknown", turn: null, entries: [] };
}

export function interrupted(): Meaning {
  return conversation("closed", [{ kind: "notice", text: "Interrupted", ending: "interrupted" }]);
}

export function failed(cause: string): Meaning {
  return conversation("closed", [{ kind: "notice", text: cause, ending: "failed" }]);
}

export function compacted(): Meaning {
  return conversation(null, [{ kind: "notice", text: "Conversation compacted" }]);
}

export function titled(title: unknown, byUser: boolean): Meaning {
  return bookkeeping(text(title).trim() ? [{ kind: "title", text: text(title), byUser }] : []);
}

export function changeOf(path: unknown, how: FileChange["how"] | undefined): FileChange[] {
  return how && text(path) ? [{ path: text(path), how }] : [];
}

export function dated({ role, turn, entries }: Meaning, record: unknown): Reading {
  return { role, turn, entries, timestamp: text(fields(record).timestamp) || null };
}
