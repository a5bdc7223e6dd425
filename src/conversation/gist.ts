// A reply in a few sentences, chosen with no model.

import { mask } from "../redaction/mask.ts";
import { detached, oneLine, shortened } from "./excerpt.ts";

const MAX_CHARS = 500;
const OPENING_CHARS = 200;
const MAX_SENTENCE_CHARS = 300;
/** Of a huge reply, only this much of each end is looked at. */
const END_CHARS = 8000;
/** What is unfinished or risky tends to come late in a reply, and matters most to whoever picks the work up. */
const WARNING =
  /⚠|\[ \]|\b(warning|careful|caveats?|important|irreversibl[ey]|broken|breaking|fail(s|ed|ing|ures?)?|untested|skipped|unable|to ?do|remaining|known issues?|next steps|before you|not (yet|been|run|done|tested|verified)|(has|have|did|could|was|were)( not|n['’]t))\b/i;
/** These are as often a part of a description. */
const CAVEAT = /\b(not|never|cannot|still|yet|remains?|left|until|must|needs? to|note|manually)\b|n['’]t\b/i;
const FENCE = /^(```|~~~)/;
const RULE = /^[-*_=|: ]{3,}$/;
const CAUSE = /\b(root cause|the (cause|problem|bug|reason|fix) (is|was)|because|caused by)\b/i;

/** A gist that is worked out when it is first read or saved. Most replies are superseded before that. */
export class LazyGist {
  private isReady = false;

  constructor(private text: string) {
    // It is not worth holding on to a huge one.
    if (text.length > 2 * END_CHARS) this.toString();
  }

  toString(): string {
    if (!this.isReady) [this.text, this.isReady] = [gistOf(this.text), true];
    return this.text;
  }

  toJSON(): string {
    return this.toString();
  }
}

/** Its opening, then what it warns of, the cause that it names and its last sentence, as far as they fit. */
export function gistOf(reply: string): string {
  const masked = mask(reply);
  const ends = masked.length > 2 * END_CHARS ? `${masked.slice(0, END_CHARS)}\n\n${masked.slice(-END_CHARS)}` : masked;
  const sentences = sentencesOf(ends);
  if (sentences.length === 0) return detached(shortened(oneLine(ends), MAX_CHARS));
  const chosen = choose(sentences);
  const parts = sentences.flatMap((sentence, at) => (chosen.has(at) ? sentence : chosen.has(at - 1) ? "…" : []));
  return detached(parts.join(" "));
}

function choose(sentences: string[]): Set<number> {
  const chosen = new Set<number>();
  let used = 0;
  const take = (at: number, room: number): boolean => {
    const length = (sentences[at]?.length ?? room) + 1;
    if (!chosen.has(at) && used + length <= room) used += chosen.add(at) && length;
    return chosen.has(at);
  };
  take(0, MAX_CHARS);
  for (let at = 1; take(at, OPENING_CHARS); ) at++;
  for (const pattern of [WARNING, CAUSE, CAVEAT]) {
    for (let at = sentences.length - 1; at > 0; at--) if (pattern.test(sentences[at] ?? "")) take(at, MAX_CHARS);
  }
  take(sentences.length - 1, MAX_CHARS);
  for (let at = 1; take(at, MAX_CHARS); ) at++;
  return chosen;
}

/** The prose of some Markdown, with no marks and no blocks of code. A heading stays only where it says what follows. */
function sentencesOf(markdown: string): string[] {
  const blocks: string[] = [];
  let isCode = false;
  let isInParagraph = false;
  let heading = "";
  /** The list under way is one of warnings, whose items mean nothing without what leads up to them. */
  let isWarned = false;
  const lines = markdown.split("\n");
  for (const [index, raw] of lines.entries()) {
    const line = raw.trim();
    const isFence = FENCE.test(line);
    if (isFence) isCode = !isCode;
    if (isFence && isCode && blocks.at(-1)?.endsWith(":")) blocks.push(`${blocks.pop()} ${inlineCode(lines, index)}`);
    const title = isCode ? undefined : /^#+ (.*?):?$/.exec(line)?.[1];
    if (title) [heading, isWarned] = [title, false];
    const isTableHead = RULE.test(lines[index + 1]?.trim() ?? "") && line.startsWith("|");
    const isProse = !isCode && !isFence && !title && !isTableHead && line !== "" && !RULE.test(line);
    const words = line.startsWith("|") ? cellsOf(line) : line.replace(/^([-*+>]|\d+[.)])\s+/, "");
    const isItem = words !== line;
    if (isProse && isItem && isWarned)
      blocks.push(`${blocks.pop()?.replace(/\.$/, "")}; ${words}`.replace(/:(\*\*)?;/, ":$1"));
    else if (isProse && isInParagraph && !isItem) blocks.push(`${blocks.pop()} ${words}`);
    else if (isProse) {
      const leadIn = heading || (/:(\*\*)?$/.test(line) ? line : "");
      isWarned = WARNING.test(leadIn) || (heading !== "" && CAVEAT.test(heading));
      blocks.push(heading && (isItem || isWarned) ? `${heading}: ${words}` : words);
      heading = "";
    }
    isInParagraph = isProse;
  }
  return blocks.flatMap((block, at) => {
    const plain = oneLine(withoutMarks(block));
    const ended = at < blocks.length - 1 && /[\p{L}\p{N})]$/u.test(plain) ? `${plain}.` : plain;
    return ended
      .split(/(?<=[.!?])(?<!\b(?:e\.g|i\.e|vs)\.) |(?<=[。！？])/)
      .flatMap((part) => shortened(part, MAX_SENTENCE_CHARS) || []);
  });
}

function cellsOf(row: string): string {
  return row
    .replace(/^\|\s*|\|$/g, "")
    .split("|")
    .map((cell) => cell.trim())
    .join(", ");
}

/** What stands in backticks stays as it is, and so does a `**` that has no partner. */
function withoutMarks(block: string): string {
  return block
    .replace(/\[([^[\]]{1,200})\]\([^()]{1,500}\)/g, "$1")
    .replace(/`[^`]*`|(?<!\w)\*\*(?=\S)(.{1,300}?)\*\*/g, (code, bold?: string) => bold ?? code)
    .replaceAll("`", "");
}

/** For a sentence that leads up to a block of code, which it would otherwise seem to lead past. */
function inlineCode(lines: string[], fence: number): string {
  const isOneLine = FENCE.test(lines[fence + 2]?.trim() ?? "");
  return `${isOneLine ? shortened(lines[fence + 1]?.trim() ?? "", 80).replace(/[.;]$/, "") : "[code]"}.`;
}
