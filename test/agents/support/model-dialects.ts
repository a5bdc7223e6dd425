// As much of each vendor's model API as its CLI needs.
import { randomUUID } from "node:crypto";
import type { ServerResponse } from "node:http";

export type Move =
  | { kind: "say"; text: string }
  | { kind: "shell"; command: string; needsApproval?: boolean }
  | { kind: "write"; file: string }
  | { kind: "subagent"; prompt: string }
  | { kind: "hang" }
  | { kind: "fail" };

export type Ask = {
  /** The newest thing that the user said, or null if a tool's result is newer. */
  prompt: string | null;
  tools: string[];
  wantsJson: boolean;
  streams: boolean;
  /** The whole request. */
  text: string;
};

type Dialect = {
  route: RegExp;
  // biome-ignore lint/suspicious/noExplicitAny: the body is whatever the CLI under test sent
  read(body: any, url: string): Ask;
  answer(move: Move, ask: Ask, response: ServerResponse): void;
};

const newId = (prefix: string) => `${prefix}_${randomUUID().replaceAll("-", "")}`;

function sendJson(response: ServerResponse, value: object) {
  response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(value));
}

function sendEvents(response: ServerResponse, events: Record<string, unknown>[]) {
  const frames = events.map(
    (event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`,
  );
  response.writeHead(200, { "content-type": "text/event-stream" }).end(frames.join(""));
}

const anthropic: Dialect = {
  route: /\/v1\/messages(\?|$)/,
  read(body) {
    const { content } = body.messages.findLast(({ role }) => role === "user");
    const blocks = typeof content === "string" ? [{ text: content }] : content;
    return {
      prompt: blocks.findLast(({ text }) => !text?.startsWith("<system-reminder>"))?.text ?? null,
      tools: (body.tools ?? []).map(({ name }) => name),
      wantsJson: Boolean(body.output_config?.format),
      streams: Boolean(body.stream),
      text: JSON.stringify(body),
    };
  },
  answer(move, { streams }, response) {
    const call =
      (move.kind === "shell" && { name: "Bash", input: { command: move.command } }) ||
      (move.kind === "write" && { name: "Write", input: { file_path: move.file, content: "noted\n" } }) ||
      (move.kind === "subagent" && {
        name: "Agent",
        input: { description: "Mock subtask", prompt: move.prompt, subagent_type: "general-purpose" },
      });
    const text = move.kind === "say" ? move.text : "";
    const block = call ? { type: "tool_use", id: newId("toolu"), ...call } : { type: "text", text };
    const stop_reason = call ? "tool_use" : "end_turn";
    const usage = { input_tokens: 10, output_tokens: 5 };
    const message = { id: newId("msg"), type: "message", role: "assistant", model: "mock-model", usage };
    if (!streams) return sendJson(response, { ...message, content: [block], stop_reason });
    const delta = call
      ? { type: "input_json_delta", partial_json: JSON.stringify(call.input) }
      : { type: "text_delta", text };
    sendEvents(response, [
      { type: "message_start", message: { ...message, content: [], stop_reason: null } },
      { type: "content_block_start", index: 0, content_block: { ...block, ...(call ? { input: {} } : { text: "" }) } },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason }, usage },
      { type: "message_stop" },
    ]);
  },
};

const openai: Dialect = {
  route: /\/responses$/,
  read(body) {
    const newest = body.input.findLast(({ role }) => role !== "developer");
    return {
      prompt: newest.role === "user" ? newest.content.map(({ text }) => text).join("\n") : null,
      tools: (body.tools ?? []).map(({ name, type }) => name ?? type),
      wantsJson: Boolean(body.text?.format?.schema),
      streams: true,
      text: JSON.stringify(body),
    };
  },
  answer(move, _, response) {
    const call = (name: string, args: object, namespace?: string) => ({
      type: "function_call",
      call_id: newId("call"),
      name,
      namespace,
      arguments: JSON.stringify(args),
    });
    const escalation = { sandbox_permissions: "require_escalated", justification: "Mock reason" };
    const exec = (cmd: string, extra = {}) => call("exec_command", { cmd, yield_time_ms: 30_000, ...extra });
    const patch = (file: string) => `*** Begin Patch\n*** Add File: ${file}\n+noted\n*** End Patch`;
    const item =
      (move.kind === "shell" && exec(move.command, move.needsApproval ? escalation : {})) ||
      (move.kind === "write" && exec(`apply_patch <<'EOF'\n${patch(move.file)}\nEOF`)) ||
      (move.kind === "subagent" && call("spawn_agent", { message: move.prompt }, "multi_agent_v1")) ||
      (move.kind === "say" && {
        type: "message",
        role: "assistant",
        id: newId("msg"),
        content: [{ type: "output_text", text: move.text }],
      });
    const id = newId("resp");
    sendEvents(response, [
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id, usage: { input_tokens: 10, output_tokens: 5, total_tokens: 15 } } },
    ]);
  },
};

const gemini: Dialect = {
  route: /:(streamG|g)enerateContent/,
  read(body, url) {
    const { parts } = body.contents.at(-1);
    return {
      prompt: parts.some((part) => part.functionResponse) ? null : parts.map(({ text }) => text ?? "").join("\n"),
      tools: (body.tools ?? []).flatMap((tool) => tool.functionDeclarations ?? []).map(({ name }) => name),
      wantsJson: body.generationConfig?.responseMimeType === "application/json",
      streams: url.includes(":stream"),
      text: JSON.stringify(body),
    };
  },
  answer(move, { streams }, response) {
    const part = (move.kind === "shell" && {
      functionCall: { name: "run_shell_command", args: { command: move.command } },
    }) ||
      (move.kind === "write" && {
        functionCall: { name: "write_file", args: { file_path: move.file, content: "noted\n" } },
      }) || { text: move.kind === "say" ? move.text : "Gemini has no such tool." };
    const reply = {
      candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }],
      usageMetadata: { promptTokenCount: 10, candidatesTokenCount: 5, totalTokenCount: 15 },
    };
    if (streams) sendEvents(response, [reply]);
    else sendJson(response, reply);
  },
};

export const DIALECTS = [anthropic, openai, gemini];
