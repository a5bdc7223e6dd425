// Claude Code's records in the user's role. Most are not the user's, and many of those carry no flag that says so.

import { type Fields, fields, list, text, textOf } from "../../base/loose.ts";
import type { Entry, Fact, Reading } from "../format.ts";
import { bookkeeping, conversation, interrupted, outputOf, unknown } from "../reading.ts";
import { contextOf, inside, whatWasSaid } from "../typed.ts";
import { ofResults } from "./calls.ts";

/** What another agent or a background task sends, after at most a line of introduction. */
const RELAYED = /^(?:.{0,200}\n+)?<((?!command-)[a-z-]+-(?:message|notification))[\s>]/;
/** Older versions wrote these with neither a tag nor a flag. */
const UNTAGGED =
  /^(Caveat: The messages below were generated|This session is being continued from a previous conversation|\w+ hook feedback:)/;
const PLUMBING = /<(task-id|tool-use-id|output-file)>[^<]*<\/\1>\s*/g;
const GOAL = /^\/goal (?!(clear|stop|off|reset|none|cancel)$)/;

export function ofUser(record: Fields): Reading {
  const { content } = fields(record.message);
  const results = list(content)
    .map(fields)
    .filter((block) => block.type === "tool_result");
  if (results.length > 0) return ofResults(record, results, whatWasSaid(content, false).typed);
  const said = textOf(content);
  const origin = fields(record.origin).kind;
  const isHuman = origin === "human" || (origin === undefined && record.promptSource === "sdk");
  const relayed = !isHuman && RELAYED.exec(said)?.[1];
  // A fork is told where it came from, and does not answer that.
  if (relayed && said.includes("<fork-source>")) return bookkeeping([], contextOf("fork source", said));
  const isUnnamed = relayed === "task-notification" && !said.includes("-id>");
  if (relayed)
    return conversation(
      "open",
      contextOf(relayed, said.replace(PLUMBING, "")),
      isUnnamed ? [{ kind: "task_ended", id: null }] : endsIn(said),
    );
  // A hook that refuses the end of a turn makes the model go on.
  if (!isHuman && said.startsWith("Stop hook feedback:")) return conversation("open");
  if (/^\/compact(\s|$)/.test(said)) return bookkeeping();
  if (record.isMeta === true || (!isHuman && UNTAGGED.test(said))) return bookkeeping();
  if (record.isCompactSummary === true) return conversation(null);
  if (origin !== undefined && !isHuman) return conversation("open", contextOf(text(origin) || "context", said));
  if (said.startsWith("[Request interrupted") && !isHuman) return interrupted();
  const local = ofLocal(said, record);
  if (local) return local;
  const { typed, context } = whatWasSaid(content, isHuman);
  if (record.isLocal) return bookkeeping();
  if (typed) return conversation("open", [...context, { kind: "prompt", text: typed }]);
  return context.length > 0 ? bookkeeping([], context) : unknown();
}

/** Commands and their output. Null for anything else. */
function ofLocal(said: string, record: Fields): Reading | null {
  const tag = /^\s*<(command-(?:name|message)|local-command-\w+|bash-\w+)>/.exec(said)?.[1];
  if (tag === undefined) return null;
  if (tag === "bash-input") return conversation(null, [{ kind: "command", text: `!${inside(said, tag)}` }]);
  if (tag.startsWith("bash-"))
    return conversation(null, outputOf(inside(said, "bash-stdout") + inside(said, "bash-stderr")));
  if (tag === "local-command-caveat" && said.trimEnd().endsWith(`</${tag}>`)) return bookkeeping();
  if (tag === "local-command-caveat") return null;
  if (tag.startsWith("local-")) return bookkeeping([], record.repeatsCompactSummary ? [] : outputOf(inside(said, tag)));
  const typed = `${inside(said, "command-name")} ${inside(said, "command-args")}`.trim() || said;
  // A skill or a custom command starts a turn. Its record has the message first, and a built-in command's the name.
  const isRequest = tag === "command-message" || GOAL.test(typed);
  return isRequest
    ? conversation("open", [{ kind: "prompt", text: typed }])
    : bookkeeping([], [{ kind: "command", text: typed }]);
}

/** Text typed during a turn reaches the model as an attachment, and so does a notification. */
export function ofAttachment({
  type,
  prompt,
  commandMode = "prompt",
  origin,
  isMeta,
  taskId,
  status,
}: Fields): Reading {
  if (type === "task_status" && status !== "running") return bookkeeping([{ kind: "task_ended", id: text(taskId) }]);
  if (type !== "queued_command") return bookkeeping();
  const isTyped = commandMode === "prompt" && (fields(origin).kind ?? "human") === "human" && isMeta !== true;
  const said = textOf(prompt);
  const typed = isTyped ? typedIn(prompt) : "";
  return typed ? midTurn(typed) : bookkeeping(endsIn(said), contextOf(RELAYED.exec(said)?.[1] ?? "context", said));
}

/** What is typed during a turn is queued first. Some versions write nothing else about it. */
export function ofQueue({ operation, reason, content }: Fields): Reading {
  const typed = typedIn(content);
  if (!typed) return bookkeeping(endsIn(textOf(content)));
  if (operation === "remove" && text(reason).startsWith("absorbed")) return midTurn(typed);
  const queued: Entry = { kind: "context", label: "Queued", text: typed, isQueued: true };
  return bookkeeping([], operation === "enqueue" ? [queued] : []);
}

function typedIn(content: unknown): string {
  return RELAYED.test(textOf(content)) ? "" : whatWasSaid(content, false).typed;
}

function midTurn(typed: string): Reading {
  return conversation("open", [{ kind: "prompt", text: typed, form: "mid_turn" }]);
}

function endsIn(said: string): Fact[] {
  if (!said.includes("<task-notification>") || !/^(?!running)\w/.test(inside(said, "status"))) return [];
  return [...said.matchAll(/<(?:task|tool-use)-id>([\w-]+)</g)].map(([, id = ""]) => ({ kind: "task_ended", id }));
}
