import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import type { ConversationItem } from "../protocol/views.ts";
import type { ToolResult } from "./paging.ts";
import { Prose } from "./prose.tsx";
import { counted, gapCause, size, when } from "./words.ts";

interface Props {
  item: ConversationItem;
  result?: ToolResult;
  asker: string;
  agent: string;
}

export function Item({ item, result, asker, agent }: Props): JSX.Element {
  switch (item.kind) {
    case "prompt":
    case "reply":
      return (
        <article class={`message ${item.kind}`}>
          <header>
            <strong class="speaker">{item.kind === "prompt" ? asker : agent}</strong>{" "}
            <time>{when(item.timestamp)}</time>
          </header>
          {item.kind === "prompt" ? <p class="verbatim">{item.text}</p> : <Prose text={item.text} />}
          <Cut item={item} />
        </article>
      );
    case "command":
    case "answer":
      return (
        <article class="message prompt">
          <header>
            <strong class="speaker">{asker}</strong> {item.kind === "command" ? "ran" : "answered"}{" "}
            <time>{when(item.timestamp)}</time>
          </header>
          <p class="verbatim">{item.kind === "command" ? <code>{item.text}</code> : item.text}</p>
          <Cut item={item} />
        </article>
      );
    case "context":
      return (
        <Fold kind="tool" name={item.label} hint={item.text.slice(0, 200)}>
          <Listing label={item.label} item={item} />
        </Fold>
      );
    case "tool_call":
      return (
        <Fold
          kind={result?.is_error ? "failed" : "tool"}
          name={item.name}
          hint={item.subject ?? hintOf(item.text)}
          note={noteOf(result)}
        >
          <Listing label="Input" item={item} />
          {result && <Listing label="Result" item={result} />}
        </Fold>
      );
    case "tool_result":
    case "unrecognised":
      return (
        <Fold kind="tool" name={item.kind === "tool_result" ? "Result" : "Other record"} hint={item.text.slice(0, 200)}>
          <Listing label={`Line ${item.line}`} item={item} />
        </Fold>
      );
    case "gap":
      return (
        <p class="gap">
          Gap: line {item.line} ({size(item.bytes)}) is missing, because {gapCause(item.text)}.
        </p>
      );
    case "notice":
      return <p class="notice">{item.text}</p>;
  }
}

function noteOf(result: ToolResult | undefined): string {
  return !result ? "no result" : result.is_error ? "failed" : "";
}

/** Of a call with no command or path, the first argument says most. */
function hintOf(input: string): string {
  const [firstLine = ""] = input
    .slice(0, 300)
    .replace(/^\w+:\s/, "")
    .trim()
    .split("\n", 1);
  return firstLine;
}

interface FoldProps {
  kind: "tool" | "failed" | "subagent";
  name: string;
  hint: string;
  note?: string;
  /** Rendered only while the fold is open. */
  children: ComponentChildren;
}

export function Fold({ kind, name, hint, note, children }: FoldProps): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  return (
    <details class={`fold ${kind}`} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <strong>{name}</strong> <span class="hint">{hint}</span> {note && <span class="note">{note}</span>}
      </summary>
      {isOpen && <div class="folded">{children}</div>}
    </details>
  );
}

function Listing({ label, item }: { label: string; item: ConversationItem }): JSX.Element {
  return (
    <figure>
      <figcaption>{label}</figcaption>
      <pre>{item.text || "(empty)"}</pre>
      <Cut item={item} />
    </figure>
  );
}

function Cut({ item: { cut } }: { item: ConversationItem }): JSX.Element | null {
  return cut > 0 ? <p class="muted">The download has {counted(cut, "more character")}.</p> : null;
}
