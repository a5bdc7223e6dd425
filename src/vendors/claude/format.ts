import { type Fields, fields, list, spelledOut, text, textOf } from "../../base/loose.ts";
import { toAgentId } from "../../protocol/ids.ts";
import type { Entry, Format } from "../format.ts";
import {
  bookkeeping,
  changeOf,
  compacted,
  conversation,
  dated,
  failed,
  interrupted,
  type Meaning,
  titled,
  unknown,
} from "../reading.ts";

const BOOKKEEPING =
  /^(mode|permission-mode|last-prompt|atis-latch|cost-state|tools-used|queue-operation|file-history-snapshot|declined-call|relocated|agent-name|progress|api-request(-route|-shape|-blob)?)$/;
const EDITING_TOOL = /^(Edit|MultiEdit|NotebookEdit)$/;

export const format: Format = {
  name: "claude",
  displayName: "Claude Code",
  readRecord: (record) => dated(meaningOf(fields(record)), record),
  mayHoldTitle: (line) => line.includes('-title"') || line.includes('"leafUuid"'),
  resumeCommand: (id) => ["claude", "--resume", toAgentId(id)],
};

function meaningOf(record: Fields): Meaning {
  switch (record.type) {
    case "user":
      return ofUser(record);
    case "assistant":
      return ofAssistant(record);
    case "system":
      if (record.subtype === "turn_duration") return conversation("closed");
      return record.subtype === "compact_boundary" ? compacted() : bookkeeping();
    case "attachment":
      return ofAttachment(fields(record.attachment));
    case "custom-title":
      return titled(record.customTitle, true);
    case "ai-title":
      return titled(record.aiTitle, false);
    case "summary":
      return titled(record.leafUuid && record.summary, false);
    default:
      return BOOKKEEPING.test(text(record.type)) ? bookkeeping() : unknown();
  }
}

/** Most `user` records are not the user's, and many of those carry no flag that says so. */
function ofUser(record: Fields): Meaning {
  const { content } = fields(record.message);
  const blocks = list(content).map(fields);
  const results = blocks.filter((block) => block.type === "tool_result");
  if (results.length > 0) {
    const agentId = text(fields(record.toolUseResult).agentId);
    return conversation(
      "open",
      results.map((block) => resultOf(block, agentId)),
    );
  }
  const said = textOf(content);
  const origin = fields(record.origin).kind;
  if (record.isMeta === true) return bookkeeping();
  if (record.isCompactSummary === true) return conversation(null);
  if (said.startsWith("<command-message>")) return prompted(typedCommand(said));
  if (origin !== "human") {
    if (/^<(command-name>|local-command-)/.test(said)) return bookkeeping();
    if (said.startsWith("<bash-")) return conversation(null);
    if (said.startsWith("[Request interrupted")) return interrupted();
    if (origin !== undefined || said.startsWith("<task-notification>")) return conversation("open");
  }
  if (said.trim()) return prompted(said);
  return blocks.some((block) => block.type === "image") ? prompted("[image]") : unknown();
}

function prompted(said: string): Meaning {
  return conversation("open", [{ kind: "prompt", text: said }]);
}

/** A skill or a custom command starts a turn, unlike a built-in command, whose record has its name first. */
function typedCommand(said: string): string {
  const inside = (tag: string): string => said.split(`<${tag}>`, 2)[1]?.split(`</${tag}>`, 1)[0] ?? "";
  return `${inside("command-name")} ${inside("command-args")}`.trim() || said;
}

/** Text typed during a turn reaches the model as an attachment. */
function ofAttachment(attachment: Fields): Meaning {
  const said = textOf(attachment.prompt);
  const isTyped = attachment.type === "queued_command" && (attachment.commandMode ?? "prompt") === "prompt";
  return isTyped && said.trim() ? prompted(said) : bookkeeping();
}

function ofAssistant(record: Fields): Meaning {
  const message = fields(record.message);
  if (message.content === undefined) return unknown();
  const said = textOf(message.content);
  const isSynthetic = message.model === "<synthetic>";
  if (record.isApiErrorMessage === true || (isSynthetic && said.startsWith("API Error"))) return failed(said);
  if (isSynthetic) return conversation("closed");
  const calls = list(message.content)
    .map(fields)
    .filter((block) => block.type === "tool_use");
  const entries: Entry[] = [...(said.trim() ? [{ kind: "reply" as const, text: said }] : []), ...calls.map(callOf)];
  // Each block of a message is a record. Those written while it still streams have a null stop reason.
  const isStreaming = message.stop_reason === null && record.isAbortedMidStream !== true;
  const goesOn = calls.length > 0 || isStreaming || /^(tool_use|pause_turn)$/.test(text(message.stop_reason));
  return conversation(goesOn ? "open" : "closed", entries);
}

function callOf(block: Fields): Entry {
  const name = text(block.name);
  const input = fields(block.input);
  const how = name === "Write" ? "write" : EDITING_TOOL.test(name) ? "edit" : undefined;
  const plan = name === "ExitPlanMode" ? text(input.plan) : "";
  const changes = changeOf(input.file_path ?? input.notebook_path, how);
  return { kind: "tool_call", callId: text(block.id), name, input: spelledOut(input), changes, ...(plan && { plan }) };
}

function resultOf(block: Fields, agentId: string): Entry {
  return {
    kind: "tool_result",
    callId: text(block.tool_use_id),
    text: textOf(block.content),
    isError: block.is_error === true,
    ...(agentId && { agentId }),
  };
}
