import { fields, list, text } from "../base/loose.ts";
import type { Cue } from "../sessions/model/record.ts";
import { linesOf } from "../transcript/scan.ts";
import type { Entry, Format, Reading } from "../vendors/format.ts";
import { readLine } from "../vendors/formats.ts";
import { maskedExcerpt } from "./excerpt.ts";

/** What a summary is made from. All its text is masked, and its size does not grow with the session's. */
export interface Recap {
  firstPrompt: string | null;
  lastPrompt: string | null;
  promptCount: number;
  lastReply: string | null;
  /** The latest messages, oldest first. */
  messages: RecapMessage[];
  /** How many messages came before those. */
  omitted: number;
  /** In the order of their first change. */
  files: string[];
  /** True if more files were changed than `files` can hold. */
  hasMoreFiles: boolean;
  /** How the last turn ended. Null if nothing says. */
  ending: TurnEnding | null;
}

export interface RecapMessage {
  from: "user" | "agent" | "plan";
  text: string;
  key?: string;
}

export type TurnEnding =
  | { kind: "finished" | "interrupted" | "unwritten" }
  | { kind: "failed"; cause: string }
  | { kind: "cut_off"; tool: string | null };

const MAX_MESSAGES = 200;
const MAX_MESSAGE_CHARS = 2000;
const MAX_FILES = 200;
const MAX_LABEL_CHARS = 300;
const MAX_OPEN_CALLS = 100;

/** What is known of a run's end besides its transcript. */
export interface RunEnd {
  /** Where the run ends in the transcript. What lies beyond belongs to a later run, or was never to be sent. */
  until?: number;
  cue?: Cue | null;
}

export function recapOfTranscript(format: Format, path: string, { until, cue }: RunEnd): Recap {
  const recap = recapOfLines(format, linesOf(path, 0, until));
  if (cue?.kind !== "prompted" || recap.ending?.kind !== "finished") return recap;
  // Writes lag hooks, so an agent can die with a whole turn in memory. Its file then ends on the turn before.
  for (const line of linesOf(path, cue.transcriptSize, until)) if (readLine(format, line).turn === "open") return recap;
  return { ...recap, ending: { kind: "unwritten" } };
}

export function recapOfLines(format: Format, lines: Iterable<string>): Recap {
  const builder = new RecapBuilder();
  for (const line of lines) builder.read(readLine(format, line));
  return builder.finish();
}

/** From a server's `GET /api/sessions/{id}/recap`, which does not say how the last turn ended. */
export function recapOfServer(items: unknown): Recap {
  const builder = new RecapBuilder();
  for (const { type, content, file_path } of list(items).map(fields)) {
    if (type === "user_prompt") builder.addMessage("user", text(content));
    if (type === "assistant_text") builder.addMessage("agent", text(content));
    if (type === "plan") builder.addMessage("plan", text(content));
    if (type === "write" || type === "edit") builder.addFile(maskedExcerpt(text(file_path), MAX_LABEL_CHARS));
  }
  return builder.finish();
}

class RecapBuilder {
  private readonly recap: Recap = {
    firstPrompt: null,
    lastPrompt: null,
    promptCount: 0,
    lastReply: null,
    messages: [],
    omitted: 0,
    files: [],
    hasMoreFiles: false,
    ending: null,
  };
  /** Calls with no result yet. Their files count as changed unless the result turns out to be an error. */
  private readonly openCalls = new Map<string, { tool: string; files: string[] }>();

  read({ turn, entries }: Reading): void {
    if (turn === "open") this.recap.ending = { kind: "cut_off", tool: null };
    if (turn === "closed" && this.recap.ending?.kind === "cut_off") this.recap.ending = { kind: "finished" };
    for (const entry of entries) this.addEntry(entry);
  }

  addMessage(from: RecapMessage["from"], said: string, key?: string): void {
    const { recap } = this;
    const message = { from, text: maskedExcerpt(said, MAX_MESSAGE_CHARS), key };
    if (!message.text) return;
    const earlier = key === undefined ? -1 : recap.messages.findLastIndex((other) => other.key === key);
    recap.messages[earlier < 0 ? recap.messages.length : earlier] = message;
    if (recap.messages.length > MAX_MESSAGES && recap.messages.shift()) recap.omitted++;
    if (from === "agent") recap.lastReply = message.text;
    if (from !== "user" || earlier >= 0) return;
    recap.firstPrompt ??= message.text;
    recap.lastPrompt = message.text;
    recap.promptCount++;
  }

  addFile(path: string): void {
    if (!path || this.recap.files.includes(path)) return;
    if (this.recap.files.length < MAX_FILES) this.recap.files.push(path);
    else this.recap.hasMoreFiles = true;
  }

  finish(): Recap {
    const { ending } = this.recap;
    if (ending?.kind === "cut_off") ending.tool = [...this.openCalls.values()].at(-1)?.tool || null;
    this.settleAll();
    return this.recap;
  }

  private addEntry(entry: Entry): void {
    if (entry.kind === "prompt") {
      this.settleAll();
      this.addMessage("user", entry.text, entry.key);
    } else if (entry.kind === "reply") {
      this.addMessage("agent", entry.text, entry.key);
    } else if (entry.kind === "tool_call") {
      if (this.openCalls.size >= MAX_OPEN_CALLS) this.settleAll();
      const files = entry.changes.slice(0, MAX_FILES + 1).map(({ path }) => maskedExcerpt(path, MAX_LABEL_CHARS));
      // Calls without an id cannot be told apart, so the next one must not take this one's place.
      if (!entry.callId) this.settle("", true);
      this.openCalls.set(entry.callId, { tool: maskedExcerpt(entry.name, MAX_LABEL_CHARS), files });
      if (entry.plan) this.addMessage("plan", entry.plan);
    } else if (entry.kind === "tool_result") {
      this.settle(entry.callId, !entry.isError);
    } else if (entry.kind === "notice" && entry.ending === "failed") {
      this.recap.ending = { kind: "failed", cause: maskedExcerpt(entry.text, MAX_LABEL_CHARS) };
    } else if (entry.kind === "notice" && entry.ending === "interrupted") {
      this.recap.ending = { kind: "interrupted" };
    }
  }

  private settle(callId: string, hasWorked: boolean): void {
    if (hasWorked) for (const path of this.openCalls.get(callId)?.files ?? []) this.addFile(path);
    this.openCalls.delete(callId);
  }

  private settleAll(): void {
    for (const callId of this.openCalls.keys()) this.settle(callId, true);
  }
}
