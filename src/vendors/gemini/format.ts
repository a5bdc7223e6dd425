import { type Fields, fields, list, text, textOf } from "../../base/loose.ts";
import { toAgentId } from "../../protocol/ids.ts";
import type { Entry, Fact, Format, Reading } from "../format.ts";
import {
  bookkeeping,
  byShape,
  conversation,
  count,
  dated,
  failed,
  interrupted,
  outputOf,
  replyOf,
  titled,
  unknown,
} from "../reading.ts";
import { contextOf, whatWasSaid } from "../typed.ts";
import { callsIn, isEscaped, responsesIn } from "./calls.ts";

const SHELL = /^I ran the following shell command:\s*```\w*\r?\n([\s\S]*?)\r?\n```/;
const EDITOR = /^Here is (a summary of changes in )?the user's editor context/;
const SNAPSHOT = /^\s*<scratchpad>|^\W*<state_snapshot>|<\/state_snapshot>\W*$/;
const HALTED =
  /\b(halted|(response|execution) (stopped|truncated|blocked)|maximum number of turns|exceed the .{0,20}context window)/i;
const REPLAY_IS_OVER: Fact = { kind: "replay", isOver: true };

export const format: Format = {
  name: "gemini",
  displayName: "Gemini CLI",
  readRecord: (value) => ofOperation(fields(value)),
  resumeCommand: (id) => ["gemini", "--resume", toAgentId(id)],
};

/** The file is a log of operations. Before version 0.39 it was one document, with the fields that `$set` now sets. */
function ofOperation(record: Fields): Reading {
  if (record.$rewindTo) return bookkeeping([{ kind: "rewind", to: { id: text(record.$rewindTo) } }]);
  if (record.$patch) return bookkeeping([REPLAY_IS_OVER]);
  if (!record.$set && !(record.sessionId && record.projectHash)) return ofMessage(record);
  const { summary, messages } = fields(record.$set ?? record);
  const reading = titled(summary, false);
  if (Array.isArray(messages)) reading.restated = messages.map(fields).map(ofMessage);
  return reading;
}

/** A message is written again, under the same id, each time that it changes. */
function ofMessage(record: Fields): Reading {
  const reading = dated(meaningOf(record), record);
  if (reading.role === "conversation") reading.id = text(record.id) || undefined;
  return reading;
}

function meaningOf(record: Fields): Reading {
  const isThought = (part: unknown): boolean => fields(part).thought === true;
  const said = textOf(
    Array.isArray(record.content) ? record.content.filter((part) => !isThought(part)) : record.content,
  );
  switch (record.type) {
    case "user":
      return ofUser(record, said);
    case "gemini":
      return said.startsWith("[The previous response was interrupted")
        ? conversation("abandoned")
        : ofModel(record, said);
    case "error":
      return failed(said);
    case "info":
      if (/^(Request|User) cancelled/.test(said)) return interrupted();
      if (HALTED.test(said)) return failed(said);
      // Any other can come in the middle of a turn, such as news of an update. An empty one follows a compaction.
      return bookkeeping([REPLAY_IS_OVER]);
    case "warning":
      return bookkeeping();
    default:
      return byShape(
        record,
        Object.keys(record).some((key) => key.startsWith("$")),
      );
  }
}

function ofUser(record: Fields, said: string): Reading {
  const results = responsesIn(record.content);
  // On resuming, Gemini answers the call that it was killed in under a made-up id, and then waits for the user.
  if (results.length > 0 && text(record.id).endsWith("_response")) return conversation("abandoned", results);
  if (results.length > 0) return conversation(results.some(isEscaped) ? "closed" : "open", results);
  if (said.startsWith("<session_context>")) return bookkeeping();
  if (EDITOR.test(said)) return bookkeeping([], contextOf("editor context", said));
  if (said === "System: Please continue.") return conversation("open");
  if (SNAPSHOT.test(said.slice(0, 100) + said.slice(100).slice(-100))) return snapshot();
  const shell = SHELL.exec(said);
  if (shell) {
    const output = /```\r?\n([\s\S]*)```/.exec(said.slice(shell[0].length))?.[1] ?? "";
    return conversation(null, [{ kind: "command", text: `!${shell[1]}` }, ...outputOf(output)]);
  }
  // `content` also holds the files that the prompt refers to.
  const { typed, context } = whatWasSaid(textOf(record.displayContent) ? record.displayContent : record.content, true);
  const [prompt = ""] = typed.split(/\s*--- Content from referenced files ---/, 1);
  if (prompt)
    return conversation("open", [...context, { kind: "prompt", text: prompt, key: text(record.id) || undefined }]);
  return context.length > 0 ? bookkeeping([], context) : unknown();
}

function snapshot(): Reading {
  return conversation(null, [{ kind: "compaction", summary: "" }], [{ kind: "replay", isOver: false }]);
}

/** No record marks the end of a turn: it is a message with text and no calls. */
function ofModel(record: Fields, said: string): Reading {
  const calls = list(record.toolCalls).map(fields);
  const entries: Entry[] = [...replyOf(said, text(record.id) || undefined), ...callsIn(calls)];
  const isCancelled =
    calls.length > 0 && (calls.every(({ status }) => status === "cancelled") || entries.some(isEscaped));
  if (isCancelled)
    entries.push({ kind: "notice", text: "Interrupted", ending: "interrupted", key: text(record.id) || undefined });
  // A subagent's last word is a call.
  const isHandedIn = calls.some(({ name, status }) => name === "complete_task" && status === "success");
  const isOver = isCancelled || isHandedIn || (calls.length === 0 && entries.length > 0);
  return conversation(isOver ? "closed" : "open", entries, record.tokens ? [usageOf(record)] : []);
}

/** Gemini's input includes what was cached. Thoughts, and what its own tools read, are counted apart. */
function usageOf({ id, model, tokens }: Fields): Fact {
  const { input, output, cached, thoughts, tool } = fields(tokens);
  return {
    kind: "usage",
    key: text(id),
    model: text(model),
    tokens: {
      input: count(count(input) - count(cached)) + count(tool),
      output: count(output) + count(thoughts),
      cacheRead: count(cached),
      cacheWrite: 0,
      cacheWriteHour: 0,
    },
  };
}
