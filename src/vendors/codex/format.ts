import { type Fields, fields, list, spelledOut, text, textOf } from "../../base/loose.ts";
import { toAgentId, toWireId } from "../../protocol/ids.ts";
import type { Entry, Fact, Format, Reading } from "../format.ts";
import {
  bookkeeping,
  byShape,
  compacted,
  conversation,
  count,
  dated,
  failed,
  interrupted,
  replyOf,
  titled,
} from "../reading.ts";
import { contextOf } from "../typed.ts";
import { callOf, changesIn, ofOutput } from "./calls.ts";
import { ofUserEvent, ofUserItem } from "./messages.ts";

const BARE_ITEM = /^(message|reasoning|\w+_call(_output)?)$/;

export const format: Format = {
  name: "codex",
  displayName: "Codex",
  readRecord(value) {
    const record = fields(value);
    const reading = dated(meaningOf(record), record);
    if (typeof record.ordinal === "number") reading.ordinal = record.ordinal;
    if (reading.entries.length > 0) reading.id = idOf(record);
    return reading;
  },
  resumeCommand: (id) => ["codex", "resume", toAgentId(id)],
};

/** Ordinals are used again after a rewind, so they tell a record only together with its time. */
function idOf({ payload, ordinal, timestamp }: Fields): string | undefined {
  const { id, call_id, type } = fields(payload);
  if (text(call_id)) return `${text(type).endsWith("_output") ? "<" : ""}${call_id}`;
  return typeof ordinal === "number" ? `${text(timestamp).slice(-13)} ${ordinal}` : text(id) || undefined;
}

/** Codex writes most things twice: as an event for its screen, and as a response item for the model. */
function meaningOf(record: Fields): Reading {
  const payload = fields(record.payload);
  switch (record.type) {
    case "event_msg":
      return ofEvent(payload);
    case "response_item":
      return ofItem(payload);
    case "compacted":
      return compacted(text(payload.message));
    case "session_meta":
      return ofHeader(payload);
    case "turn_context":
      return bookkeeping([{ kind: "model", name: text(payload.model) }]);
    case "token_usage_record":
      return bookkeeping([usageOf(payload.usage, text(payload.response_id), text(payload.model), false)]);
  }
  // The first rollouts had no envelope.
  if (BARE_ITEM.test(text(record.type)) && !record.payload) return ofItem(record);
  if (record.record_type || "instructions" in record) return bookkeeping();
  return record.type && record.payload ? byShape(payload, true) : byShape(record, false);
}

/** Editing an earlier prompt starts a file whose header names the record that it goes on from. So does a fork. */
function ofHeader(header: Fields): Reading {
  const ordinal = fields(header.history_base).end_ordinal_exclusive;
  const parent = toWireId(text(header.forked_from_id));
  const facts: Fact[] = [{ kind: "inherited", ordinal: count(header.subagent_history_start_ordinal) }];
  if (typeof ordinal === "number") facts.push({ kind: "rewind", to: { ordinal } });
  if (parent) facts.push({ kind: "forked", from: parent });
  const origin: Entry[] = parent ? [{ kind: "notice", text: `Forked from session ${parent}`, key: "fork" }] : [];
  return { ...bookkeeping(facts, origin), sessionId: text(header.id) || undefined };
}

function ofEvent(event: Fields): Reading {
  switch (event.type) {
    case "user_message":
      return ofUserEvent([
        text(event.message),
        ...[...list(event.images), ...list(event.local_images)].map(() => ({ type: "image" })),
      ]);
    case "item_completed":
      return ofCompleted(fields(event.item));
    case "task_started":
    case "turn_started":
      return conversation("started");
    case "turn_aborted":
      return /^(interrupted|replaced|review_ended|)$/.test(text(event.reason))
        ? interrupted()
        : failed(`Codex stopped the turn: ${event.reason}`);
    case "task_complete":
    case "turn_complete":
      return event.error
        ? failed(text(fields(event.error).message) || spelledOut(event.error))
        : conversation("closed", [], answerIn(event.last_agent_message));
    case "agent_message":
      return bookkeeping(event.phase === "commentary" ? [] : answerIn(event.message));
    case "error":
      return conversation(null, [{ kind: "notice", text: text(event.message) || "Error", ending: "failed" }]);
    case "thread_goal_updated":
      return ofGoal(text(fields(event.goal).objective));
    case "entered_review_mode":
      return conversation("open", [
        { kind: "prompt", text: `/review ${text(event.user_facing_hint)}`.trim(), form: "copy" },
      ]);
    case "thread_rolled_back":
      return bookkeeping([{ kind: "rewind", to: { turnsBack: count(event.num_turns) } }]);
    case "thread_name_updated":
      return titled(event.thread_name, true, event.thread_id);
    case "token_count":
      return ofTokenCount(fields(event.info));
    case "patch_apply_end":
      return bookkeeping(event.success === true ? [changesIn(event.changes)] : []);
    case "exec_command_end":
      return bookkeeping([{ kind: "task_ended", id: text(event.call_id) }]);
    default:
      return bookkeeping();
  }
}

function ofCompleted(item: Fields): Reading {
  if (item.type === "UserMessage") return ofUserEvent(item.content);
  if (item.type === "FileChange" && item.status === "completed") return bookkeeping([changesIn(item.changes)]);
  if (item.type === "CommandExecution") {
    return bookkeeping([item.id, item.process_id].map((id) => ({ kind: "task_ended", id: spelledOut(id) })));
  }
  const id = item.type === "SubAgentActivity" && toWireId(text(item.agent_thread_id));
  if (id && item.kind === "started") return bookkeeping([{ kind: "subagent_started", id, callId: text(item.id) }]);
  return bookkeeping(id && item.kind === "completed" ? [{ kind: "task_ended", id }] : []);
}

function answerIn(message: unknown): Fact[] {
  return text(message).trim() ? [{ kind: "answer", text: withoutCitations(text(message)) }] : [];
}

/** Codex takes these out before it shows a reply. */
function withoutCitations(reply: string): string {
  return reply.split(/\s*<oai-mem-citation>/, 1)[0] ?? "";
}

function ofGoal(objective: string): Reading {
  return objective.trim() ? conversation(null, [{ kind: "prompt", text: objective, form: "goal" }]) : bookkeeping();
}

/** Messages can follow the end of their turn, so only a call or its result says that one is open. */
function ofItem(item: Fields): Reading {
  const type = text(item.type);
  if (type === "message" && item.role === "user") return ofUserItem(item);
  if (type === "message")
    return item.role === "assistant"
      ? conversation("answered", replyOf(withoutCitations(textOf(item.content))))
      : bookkeeping();
  if (type === "agent_message") return bookkeeping([], contextOf("agent message", textOf(item.content)));
  if (type.endsWith("_call")) return conversation("open", callOf(item));
  if (type.endsWith("_output")) return ofOutput(item);
  return type === "reasoning" ? conversation(null) : byShape(item, true);
}

/** It is written again when nothing has been spent, with the same running total. */
function ofTokenCount({ total_token_usage: total, last_token_usage: last }: Fields): Reading {
  if (!last) return bookkeeping(total ? [usageOf(total, "total", "", true)] : []);
  return bookkeeping([usageOf(last, total ? spelledOut(total) : "", "", true)]);
}

/** Codex's input includes what was cached, and its output the reasoning. */
function usageOf(reported: unknown, key: string, model: string, isCopy: boolean): Fact {
  const usage = fields(reported);
  const cacheRead = count(usage.cached_input_tokens);
  const cacheWrite = count(usage.cache_write_input_tokens);
  const input = count(count(usage.input_tokens) - cacheRead - cacheWrite);
  const tokens = { input, output: count(usage.output_tokens), cacheRead, cacheWrite, cacheWriteHour: 0 };
  return { kind: "usage", key, model, tokens, isCopy };
}
