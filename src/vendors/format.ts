import type { VendorName } from "./names.ts";

/** How an agent's transcript is read. It is pure, so a server can load it alone, and never throws on odd input. */
export interface Format {
  name: VendorName;
  /** As its makers write it, such as "Claude Code". */
  displayName: string;
  /** Reads one line of a transcript, already parsed as JSON. */
  readRecord(record: unknown): Reading;
  /** A cheap test on a raw line: false means that `readRecord` would find no title in it. */
  mayHoldTitle(line: string): boolean;
  /** The agent's own command that resumes a conversation, program first. `id` is dashless. */
  resumeCommand(id: string): string[];
}

/** What one transcript record means. */
export interface Reading {
  /** `bookkeeping` is what the agent writes with no turn behind it; `unknown` is anything not recognised. */
  role: "conversation" | "bookkeeping" | "unknown";
  /** Whether a turn is in flight after this record; null if the record does not say. */
  turn: "open" | "closed" | null;
  entries: Entry[];
  timestamp: string | null;
}

/** `key` is set where an agent writes the same thing more than once: the last entry with a key replaces earlier ones. */
export type Entry = { key?: string } & (
  | { kind: "prompt"; text: string }
  | { kind: "reply"; text: string }
  | { kind: "tool_call"; callId: string; name: string; input: string; changes: FileChange[]; plan?: string }
  | { kind: "tool_result"; callId: string; text: string; isError: boolean; agentId?: string }
  /** Interruptions, API errors, compaction and the like. */
  | { kind: "notice"; text: string; ending?: "interrupted" | "failed" }
  | { kind: "title"; text: string; byUser: boolean }
);

export interface FileChange {
  path: string;
  how: "write" | "edit";
}
