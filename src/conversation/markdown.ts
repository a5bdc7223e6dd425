// A conversation as Markdown that reads as well in a pager as rendered.

import type { ConversationItem } from "../protocol/views.ts";
import { oneLine, shortened } from "./excerpt.ts";
import type { NamedCall } from "./state.ts";
import { filesReadBy, givesOutput } from "./tools.ts";

const MAX_OPEN_CALLS = 200;
const MAX_CALL_CHARS = 300;

/** In this machine's time zone. */
export function localTime(time: number | string): string {
  return new Date(time).toLocaleString("sv", { dateStyle: "short", timeStyle: "short" });
}

type Heading = Partial<Record<"title" | "repository" | "cwd" | "branch", string | null>> & {
  agent: string;
  session_id: string;
};

export function titleBlock({ title, agent, repository, cwd, branch, session_id }: Heading): string {
  const facts = [agent, repository ?? cwd, branch, `session ${session_id}`];
  return `# ${oneLine(title ?? "Untitled session")}\n\n${oneLine(facts.filter(Boolean).join(" · "))}`;
}

/** Turns items into blocks, in order. What a file held when it was read is left out, and so are turns that were rewound. */
export class MarkdownWriter {
  private speaker: "user" | "agent" | null = null;
  private readonly calls = new Map<string, NamedCall>();
  private latestCall = "";
  private isInRewound = false;

  constructor(
    private readonly agent: string,
    private readonly showsDiffs: boolean = false,
  ) {}

  /** Empty if the item is nothing that a person would read. */
  write(item: ConversationItem): string {
    const wasInRewound = this.isInRewound;
    this.isInRewound = item.undone === true;
    if (item.undone) return wasInRewound ? "" : "_Turns that were rewound are left out here._";
    const block = this.blockOf(item);
    const isUsers = item.kind === "prompt" || item.kind === "answer" || item.kind === "command";
    const speaker = isUsers ? "user" : item.kind === "reply" || item.kind === "tool_call" ? "agent" : this.speaker;
    if (!block || (speaker === this.speaker && item.kind !== "prompt")) return block;
    this.speaker = speaker;
    const time = item.timestamp && Date.parse(item.timestamp) ? ` · ${localTime(item.timestamp)}` : "";
    return `## ${isUsers ? `User${time}` : this.agent}\n\n${block}`;
  }

  private blockOf(item: ConversationItem): string {
    switch (item.kind) {
      case "prompt":
      case "reply":
      case "answer":
        return item.text.trim() + (item.cut > 0 ? `\n\n_${item.cut} more characters are in the stored line._` : "");
      case "command":
        return code(item.text);
      case "tool_call":
        return this.callBlock(item);
      case "tool_result":
        return this.resultBlock(item);
      case "context":
        return item.label === "Output" ? fenced(item.text) : "";
      case "notice":
        return `_${oneLine(item.text)}_`;
      case "gap":
        return `_Line ${item.line} is missing from the record: ${item.text}._`;
      default:
        return `_Line ${item.line} is in a format that lastword does not recognise._`;
    }
  }

  private callBlock({ call_id, name, subject, text, edits }: Extract<ConversationItem, { kind: "tool_call" }>): string {
    const call = { name, input: subject ?? shortened(oneLine(text), MAX_CALL_CHARS) };
    this.calls.set(call_id, call);
    for (const oldest of this.calls.keys()) if (this.calls.size > MAX_OPEN_CALLS) this.calls.delete(oldest);
    this.latestCall = call_id;
    const diffs = this.showsDiffs
      ? (edits ?? []).filter(({ diff }) => diff).map(({ diff }) => fenced(diff, "diff"))
      : [];
    const label = `**${oneLine(name)}**${call.input.includes("\n") ? `\n\n${fenced(call.input)}` : call.input && ` ${code(call.input)}`}`;
    return [label, ...diffs].join("\n\n");
  }

  private resultBlock(item: Extract<ConversationItem, { kind: "tool_result" }>): string {
    // A server of the first release gives no brief.
    const { call_id, is_error, agent_id, brief = shortened(item.text, 1000) } = item;
    const call = this.calls.get(call_id);
    if (agent_id && !is_error) return `_Subagent ${agent_id}._`;
    const isShown = is_error || !call || (givesOutput(call) && filesReadBy(call).length === 0);
    if (!isShown || (!brief && !is_error)) return "";
    const whose = call && call_id !== this.latestCall ? ` ${code(shortened(oneLine(call.input), 80))}` : "";
    const label = is_error ? `Failed:${whose}` : whose && `Output of${whose}:`;
    this.latestCall = "";
    return [label, brief && fenced(brief)].filter(Boolean).join("\n\n");
  }
}

/** Longer than any run of backticks in the text, which therefore cannot close it. */
function ticksFor(text: string, least: number): string {
  return "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}

function code(text: string): string {
  const pad = text.includes("`") ? " " : "";
  return ticksFor(text, 1) + pad + oneLine(text) + pad + ticksFor(text, 1);
}

function fenced(text: string, language: string = ""): string {
  return `${ticksFor(text, 3)}${language}\n${text.trimEnd()}\n${ticksFor(text, 3)}`;
}
