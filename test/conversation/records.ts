// Hand-made records of each agent, as short as they can be.

export const claude = {
  user: (content, more = {}) => ({ type: "user", message: { role: "user", content }, ...more }),
  says: (text, more = {}) => ({
    type: "assistant",
    message: { content: [{ type: "text", text }], stop_reason: "end_turn" },
    ...more,
  }),
  calls: (id, name, input, more = {}) => ({
    type: "assistant",
    message: { content: [{ type: "tool_use", id, name, input }] },
    ...more,
  }),
  result: (tool_use_id, content = "ok", is_error = false, more = {}) =>
    claude.user([{ type: "tool_result", tool_use_id, content, is_error }], more),
  /** Gives records ids, each following the one before unless it names its parent. */
  chained: (records) =>
    records.map((record, index) => ({
      uuid: `m${index}`,
      parentUuid: index === 0 ? null : `m${index - 1}`,
      ...record,
    })),
};

export const codex = {
  event: (type, more = {}) => ({ type: "event_msg", payload: { type, ...more } }),
  item: (type, more = {}) => ({ type: "response_item", payload: { type, ...more } }),
  sent: (text) => codex.item("message", { role: "user", content: [{ type: "input_text", text }] }),
  says: (text) => codex.item("message", { role: "assistant", content: [{ type: "output_text", text }] }),
  calls: (call_id, name, args) => codex.item("function_call", { call_id, name, arguments: JSON.stringify(args) }),
  output: (call_id, output) => codex.item("function_call_output", { call_id, output }),
  turn: (message, ...work) => [
    codex.event("task_started"),
    codex.sent(message),
    codex.event("user_message", { message }),
    ...work,
    codex.event("task_complete"),
  ],
};

export const gemini = {
  user: (id, text) => ({ id, type: "user", content: [{ text }] }),
  says: (id, content, more = {}) => ({ id, type: "gemini", content, ...more }),
  ran: (id, output) =>
    gemini.says(id, "", {
      toolCalls: [
        {
          id: `call-${id}`,
          name: "run_shell_command",
          args: { command: "make" },
          status: "success",
          result: [{ functionResponse: { id: `call-${id}`, name: "run_shell_command", response: { output } } }],
        },
      ],
    }),
};
