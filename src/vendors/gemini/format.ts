import { type Fields, fields, list, spelledOut, text, textOf } from "../../base/loose.ts";
import { toAgentId } from "../../protocol/ids.ts";
import type { Entry, Format } from "../format.ts";
import {
  bookkeeping,
  changeOf,
  conversation,
  dated,
  failed,
  interrupted,
  type Meaning,
  titled,
  unknown,
} from "../reading.ts";

export const format: Format = {
  name: "gemini",
  displayName: "Gemini CLI",
  readRecord: (record) => dated(meaningOf(fields(record)), record),
  mayHoldTitle: (line) => line.includes('"summary"'),
  resumeCommand: (id) => ["gemini", "--resume", toAgentId(id)],
};

/** The file is a log of operations. A message is written again, under the same id, each time that it changes. */
function meaningOf(record: Fields): Meaning {
  const said = textOf(record.content);
  switch (record.type) {
    case "user":
      return ofUser(record, said);
    case "gemini":
      return said.startsWith("[The previous response was interrupted") ? conversation("closed") : ofModel(record, said);
    case "error":
      return failed(said);
    case "info":
      return said.startsWith("Request cancelled") ? interrupted() : { ...bookkeeping(), turn: "closed" };
    case "warning":
      return bookkeeping();
  }
  if (record.$set) return titled(fields(record.$set).summary, false);
  return record.$patch || record.$rewindTo || (record.sessionId && record.projectHash) ? bookkeeping() : unknown();
}

function ofUser(record: Fields, said: string): Meaning {
  const results = responsesIn(record.content);
  // On resuming, Gemini answers the call that it was killed in under a made-up id, and then waits for the user.
  const isOver = text(record.id).endsWith("_response") || results.some(isEscaped);
  if (results.length > 0) return conversation(isOver ? "closed" : "open", results);
  if (said.startsWith("<session_context>")) return bookkeeping();
  // `content` also holds the files that the prompt refers to.
  const typed = textOf(record.displayContent) || said;
  return typed.trim() ? conversation("open", [{ kind: "prompt", text: typed, ...keyed("", record.id) }]) : unknown();
}

/** No record marks the end of a turn: it is a message with text and no calls. */
function ofModel(record: Fields, said: string): Meaning {
  const calls = list(record.toolCalls).map(fields);
  const entries: Entry[] = said.trim() ? [{ kind: "reply", text: said, ...keyed("", record.id) }] : [];
  const isOver = calls.length > 0 ? calls.every((call) => call.status === "cancelled") : entries.length > 0;
  entries.push(...calls.flatMap((call) => [callOf(call), ...responsesIn(call.result)]));
  return conversation(isOver || entries.some(isEscaped) ? "closed" : "open", entries);
}

/** After Esc in a tool call, its result is written behind the notice of the interrupt, and no hook fires. */
function isEscaped(entry: Entry): boolean {
  const error = entry.kind === "tool_result" && entry.isError ? entry.text : "";
  return /^\[Operation Cancelled\] Reason: (Operation cancelled by user|User cancelled)/.test(error);
}

function callOf(call: Fields): Entry {
  const name = text(call.name);
  const how = name === "write_file" ? "write" : name === "replace" ? "edit" : undefined;
  const changes = changeOf(fields(call.args).file_path, how);
  const input = spelledOut(call.args);
  return { kind: "tool_call", callId: text(call.id), name, input, changes, ...keyed("call:", call.id) };
}

function responsesIn(parts: unknown): Entry[] {
  return list(parts)
    .map((part) => fields(part).functionResponse)
    .filter(Boolean)
    .map(fields)
    .map(({ id, response }) => {
      const { output, error } = fields(response);
      const said = spelledOut(error ?? output ?? response);
      return { kind: "tool_result", callId: text(id), text: said, isError: Boolean(error), ...keyed("result:", id) };
    });
}

function keyed(prefix: string, id: unknown): { key?: string } {
  return text(id) ? { key: prefix + text(id) } : {};
}
