import type { ComponentChildren, JSX } from "preact";

const FENCE = /^ {0,8}```[\w+#.-]* *$/m;
const EMPHASIS = /(`[^`\n]{1,500}`|(?<!\S)\*\*[^*\n]{1,500}\*\*|^#{1,6} .+$)/m;

/** An agent's Markdown, with only its code, bold text and headings set apart. It never becomes a link, an image or HTML. */
export function Prose({ text }: { text: string }): JSX.Element {
  const blocks = text.split(FENCE).map((block, index) => {
    const trimmed = block.replace(/^\n+/, "").trimEnd();
    if (trimmed === "") return null;
    return index % 2 === 1 ? <pre>{trimmed}</pre> : <p>{trimmed.split(EMPHASIS).map(emphasised)}</p>;
  });
  return <div class="prose">{blocks}</div>;
}

function emphasised(piece: string, index: number): ComponentChildren {
  if (index % 2 === 0) return piece;
  if (piece.startsWith("`")) return <code>{piece.slice(1, -1)}</code>;
  return <strong>{piece.startsWith("#") ? piece.replace(/^#+ /, "") : piece.slice(2, -2)}</strong>;
}

const LABEL = /^([A-Z][\w ()]{1,30}:)(?= )/;

/** Extracted summaries are lines of `Label: text`, quoting the session verbatim. A model's are Markdown. */
export function Summary({ text }: { text: string }): JSX.Element {
  if (!LABEL.test(text) || FENCE.test(text)) return <Prose text={text} />;
  const labelled = (piece: string, index: number): ComponentChildren =>
    index === 1 ? <strong>{piece}</strong> : piece;
  const lines = text.split("\n").filter((line) => line.trim() !== "");
  return (
    <div class="prose">
      {lines.map((line, index) => (
        <p key={index}>{line.split(LABEL).map(labelled)}</p>
      ))}
    </div>
  );
}

/** A summary on one line, to go under a title. What was asked is left out, because the title says that, as the badge does of a presumed end, and an unfinished turn comes first. */
export function preview(text: string): string {
  return text
    .replace(/^Asked: .*\n(?=.)/, "")
    .replace(/^\d+\. .*? → /gm, "")
    .replace(/\nThe end is presumed: .*$/, "")
    .replace(/^([\s\S]*)\n((?:The last turn (?:was|had)|The record of the last turn) .*)$/, "$2\n$1")
    .slice(0, 600)
    .replace(/^#{1,6} (.+)$/gm, "$1:")
    .replace(/\*\*|`/g, "")
    .trim()
    .replace(/(:?)\s*\n\s*(?:- )?/g, (_, colon) => (colon ? ": " : "\u00a0· "));
}
