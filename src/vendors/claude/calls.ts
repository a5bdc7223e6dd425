// Claude Code's tool calls and their results.

import { type Fields, fields, spelledOut, text, textOf } from "../../base/loose.ts";
import type { Fact, Reading, TodoChange, ToolCall, ToolResult } from "../format.ts";
import { answersOf, changeOf, conversation, isOpenStatus, planOf } from "../reading.ts";

const EDITING_TOOL = /^(Edit|MultiEdit|NotebookEdit)$/;
const ASKING_TOOL = /^(AskUserQuestion|ExitPlanMode)$/;
const DELEGATING_TOOL = /^(Agent|Task|TaskOutput)$/;
/** How a refusal goes on when the user has typed a reason. */
const REASON = /the user said:\n([\s\S]+)/;
const ANSWERS = /^User has answered your questions?: ([\s\S]+?)(?:\. You can now continue.*)?$/;

export function callOf(block: Fields): ToolCall {
  const name = text(block.name);
  const input = fields(block.input);
  const how = name === "Write" ? "write" : EDITING_TOOL.test(name) ? "edit" : undefined;
  return {
    kind: "tool_call",
    callId: text(block.id),
    name,
    input: spelledOut(input),
    subject: subjectOf(input),
    changes: changeOf(input.file_path ?? input.notebook_path, how),
    todo: todoOf(name, input),
    plan: name === "ExitPlanMode" ? text(input.plan) : undefined,
    asks: ASKING_TOOL.test(name),
    delegates: DELEGATING_TOOL.test(name),
  };
}

/** It is written at once, where the message that holds the call may still be in memory when the agent dies. */
export function startOf({ toolUseId, name, input }: Fields): Fact {
  return { kind: "call_started", callId: text(toolUseId), name: text(name), subject: subjectOf(fields(input)) };
}

function subjectOf({ command, file_path, notebook_path, url, pattern, description, questions, plan }: Fields): string {
  const question = Array.isArray(questions) ? fields(questions[0]).question : undefined;
  return text(
    command ??
      file_path ??
      notebook_path ??
      url ??
      pattern ??
      question ??
      description ??
      /[^#\s].*/.exec(text(plan))?.[0],
  );
}

function todoOf(name: string, input: Fields): TodoChange | undefined {
  if (name === "TodoWrite") return planOf(input.todos, "content");
  if (name === "TaskCreate") return { kind: "add", text: text(input.subject) };
  if (name !== "TaskUpdate") return undefined;
  const isOpen = input.status === undefined ? null : isOpenStatus(input.status);
  return { kind: "update", id: spelledOut(input.taskId), text: text(input.subject), isOpen };
}

/** `beside` is what the record holds apart from results and context: what the user typed on giving permission. */
export function ofResults(record: Fields, blocks: Fields[], beside: string): Reading {
  const details = fields(record.toolUseResult);
  const results = blocks.map((block) => resultOf(block, details));
  const quoted = results.map(
    ({ isError, text: said }) => (isError ? REASON : ANSWERS).exec(said.slice(0, 10_000))?.[1],
  );
  const answers = answersOf(details.answers ?? { ...quoted, beside: /^(\[|Tool loaded)/.test(beside) ? "" : beside });
  // On resuming, Claude Code answers the call that it was killed in, and then waits for the user.
  return conversation(
    record.toolCallEnded === "end_unknown" ? "abandoned" : "open",
    [...results, ...answers],
    endsIn(details),
  );
}

function resultOf(block: Fields, details: Fields): ToolResult {
  const said = textOf(block.content);
  const agentId = text(details.agentId) || undefined;
  return {
    kind: "tool_result",
    callId: text(block.tool_use_id),
    text: said,
    isError: block.is_error === true || said.startsWith("<tool_use_error>"),
    agentId,
    task: details.isAsync === true ? agentId : text(details.backgroundTaskId) || undefined,
    todoId: text(fields(details.task).id) || /^Task #(\w+) created/.exec(said)?.[1],
  };
}

/** The tools that stop a background task or fetch its output tell of its end, and no notification follows. */
function endsIn(details: Fields): Fact[] {
  const task = details.task ? fields(details.task) : details;
  const id = text(task.task_id ?? task.shellId ?? task.shell_id);
  return id && !/^(running|pending)$/.test(text(task.status)) ? [{ kind: "task_ended", id }] : [];
}
