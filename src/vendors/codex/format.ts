import { parseJson } from "../../base/json.ts";
import { type Fields, fields, list, spelledOut, text, textOf } from "../../base/loose.ts";
import { toAgentId, toWireId } from "../../protocol/ids.ts";
import type { Entry, FileChange, Format } from "../format.ts";
import { bookkeeping, compacted, conversation, dated, failed, interrupted, type Meaning, unknown } from "../reading.ts";

const BOOKKEEPING = /^(session_meta|turn_context|world_state|token_usage_record)$/;
const BOOKKEEPING_EVENT = /^(token_count|thread_settings_applied|thread_name_updated|shutdown_complete)$/;
const TURN_EVENT = /^(agent_message|agent_reasoning|context_compacted|item_\w+|\w+_(begin|end))$/;

export const format: Format = {
  name: "codex",
  displayName: "Codex",
  readRecord: (record) => dated(meaningOf(fields(record)), record),
  mayHoldTitle: () => false,
  resumeCommand: (id) => ["codex", "resume", toAgentId(id)],
};

/** Codex writes most things twice. Prompts are read from its events, and the model's output from its response items. */
function meaningOf(record: Fields): Meaning {
  if (record.type === "event_msg") return ofEvent(fields(record.payload));
  if (record.type === "response_item") return ofItem(fields(record.payload));
  if (record.type === "compacted") return compacted();
  return BOOKKEEPING.test(text(record.type)) ? bookkeeping() : unknown();
}

function ofEvent(event: Fields): Meaning {
  const item = fields(event.item);
  if (event.type === "user_message" || (event.type === "item_completed" && item.type === "UserMessage")) {
    return conversation("open", [{ kind: "prompt", text: text(event.message) || textOf(item.content) || "[image]" }]);
  }
  if (event.type === "task_started") return conversation("open");
  if (event.type === "turn_aborted") return interrupted();
  if (event.type === "task_complete") {
    return event.error ? failed(text(fields(event.error).message) || spelledOut(event.error)) : conversation("closed");
  }
  if (TURN_EVENT.test(text(event.type))) return conversation(null);
  return BOOKKEEPING_EVENT.test(text(event.type)) ? bookkeeping() : unknown();
}

/** Messages can follow the end of their turn, so only a call or its result says that one is open. */
function ofItem(item: Fields): Meaning {
  const type = text(item.type);
  if (type === "message") {
    if (item.role !== "assistant") return item.role === "user" ? conversation(null) : bookkeeping();
    const said = textOf(item.content);
    return conversation(null, said.trim() ? [{ kind: "reply", text: said }] : []);
  }
  if (type.endsWith("_call")) return conversation("open", [callOf(item)]);
  if (type.endsWith("_output")) return conversation("open", [resultOf(item)]);
  return type === "reasoning" ? conversation(null) : unknown();
}

function callOf(item: Fields): Entry {
  const name = text(item.name) || text(item.type);
  const input = spelledOut(item.arguments ?? item.input ?? item.action);
  const isPatch = name === "apply_patch" || input.includes("apply_patch");
  return { kind: "tool_call", callId: text(item.call_id), name, input, changes: isPatch ? patchedFiles(input) : [] };
}

/** A patch comes bare, or inside a shell command or a script, where its line breaks are escaped. */
function patchedFiles(input: string): FileChange[] {
  const isBare = input.startsWith("*** Begin Patch");
  const patch = isBare ? input : input.replace(/\\(.)/g, (_, char: string) => (char === "n" ? "\n" : char));
  return [...patch.matchAll(/^\*\*\* (Add File|Update File|Delete File|Move to): (.+)$/gm)].map(
    ([, verb, path = ""]) => ({ path: path.trim(), how: verb === "Add File" ? "write" : "edit" }),
  );
}

function resultOf(item: Fields): Entry {
  const output = textOf(item.output) || (list(item.output).length > 0 ? "" : spelledOut(item.output));
  const head = output.slice(0, 300);
  const isError =
    /^(Process exited with code|Exit code:) -?[1-9]/m.test(head) ||
    /^(Script failed|apply_patch verification failed|patch rejected|aborted)/.test(head);
  const agentId = head.includes('"agent_id"') && toWireId(text(fields(parseJson(output)).agent_id));
  return { kind: "tool_result", callId: text(item.call_id), text: output, isError, ...(agentId && { agentId }) };
}
