// Agents and editors put text of their own into the user's messages, wrapped in tags such as <system-reminder>.

import { fields, list, text } from "../base/loose.ts";
import type { Entry } from "./format.ts";

/** Tags have a dash or an underscore in their name, which plain HTML does not. */
const OPENING = /^<([a-z][a-z0-9]*(?:[-_][a-z0-9]+)+)(?:\s[^<>\n]{0,500})?>/i;
/** These are the agent's wherever they stand. */
const AGENTS_NAME =
  /^(system|ide|editor|local-command|teammate)[-_]|[-_](reminder|notification|caveat|hook)$|^(environment|session|hook|\w*internal)_context$/i;
/** These are the agent's unless the record says that a person sent it. A user's own <date-picker> always stays. */
const LIKELY_AGENTS_NAME = /[-_](context|message|instructions|selection|aborted)$/i;
const USERS_NAME = /^pasted[-_]/i;
const TAGS = /<\/?[a-z][\w-]*(?:\s[^<>\n]{0,500})?>/gi;
const ATTACHMENTS: Record<string, string> = {
  image: "[image]",
  input_image: "[image]",
  local_image: "[image]",
  document: "[document]",
};
const MAX_ELEMENTS = 50;

export interface Said {
  /** What the person wrote, with a mark for each attachment. */
  typed: string;
  context: Entry[];
}

/** `isVouchedFor`: the record says that a person sent it, so it cannot be context alone. */
export function whatWasSaid(content: unknown, isVouchedFor: boolean): Said {
  const context: Entry[] = [];
  const parts = typeof content === "string" ? [content] : list(content);
  const marks = parts.flatMap((part) => markOf(part) ?? []);
  const texts = parts.map((part) => text(part) || text(fields(part).text)).filter(Boolean);
  const doubt = { isVouchedFor, mayBeAllContext: !isVouchedFor || texts.length > 1 };
  const typed = texts
    .map((part) => withoutContext(part, doubt, context))
    .filter((part) => part.trim())
    .join("\n");
  const unmentioned = /\[Image #\d/.test(typed) ? [] : marks;
  return { typed: [typed, ...unmentioned].filter(Boolean).join(" "), context };
}

function markOf(part: unknown): string | null {
  const { type, inlineData, fileData } = fields(part);
  const mimeType = text(fields(inlineData ?? fileData).mimeType);
  if (mimeType) return mimeType.startsWith("image/") ? "[image]" : "[document]";
  return Object.hasOwn(ATTACHMENTS, text(type)) ? (ATTACHMENTS[text(type)] ?? null) : null;
}

interface Doubt {
  isVouchedFor: boolean;
  /** A part that is one element may be context, whatever its name. */
  mayBeAllContext: boolean;
}

interface Element {
  name: string;
  start: number;
  end: number;
}

function withoutContext(part: string, doubt: Doubt, context: Entry[]): string {
  let rest = part;
  for (let taken = 0; taken < MAX_ELEMENTS && rest.includes("</"); taken++) {
    const trimmed = rest.trim();
    const found = leading(trimmed, doubt) ?? appended(trimmed);
    if (!found) break;
    context.push(...contextOf(found.name, trimmed.slice(found.start, found.end)));
    rest = (trimmed.slice(0, found.start).trimEnd() + trimmed.slice(found.end)).trim();
  }
  return rest;
}

function elementAt(part: string, start: number): Element | null {
  const name = OPENING.exec(part.slice(start, start + 600))?.[1];
  const closing = name ? part.indexOf(`</${name}>`, start) : -1;
  return name && closing >= 0 && !USERS_NAME.test(name) ? { name, start, end: closing + name.length + 3 } : null;
}

function leading(part: string, { isVouchedFor, mayBeAllContext }: Doubt): Element | null {
  const element = elementAt(part, 0);
  if (!element) return null;
  const isNamed = AGENTS_NAME.test(element.name) || (!isVouchedFor && LIKELY_AGENTS_NAME.test(element.name));
  return isNamed || (mayBeAllContext && element.end === part.length) ? element : null;
}

/** One that ends the text or has lines of its own. Inside a sentence or after a code fence, the user is quoting it. */
function appended(part: string): Element | null {
  const [prose = ""] = part.split("```", 1);
  const named = [...prose.matchAll(/<([\w-]{5,60})[\s>]/g)].filter(([, name = ""]) => AGENTS_NAME.test(name));
  for (const { index } of named.slice(0, MAX_ELEMENTS)) {
    const element = elementAt(part, index);
    if (element && (element.end === part.length || (part[index - 1] === "\n" && part[element.end] === "\n")))
      return element;
  }
  return null;
}

/** Context without its markup, labelled with its tag's name in words. */
export function contextOf(tag: string, marked: string): Entry[] {
  const said = marked.replace(TAGS, "").trim();
  const words = tag.replace(/[-_]+/g, " ").replace(/^ide\b/, "editor");
  return said ? [{ kind: "context", label: words.charAt(0).toUpperCase() + words.slice(1), text: said }] : [];
}

/** What stands between a tag and its closing one, or the end of the text. */
export function inside(said: string, tag: string): string {
  const start = said.indexOf(`<${tag}>`);
  if (start < 0) return "";
  const end = said.indexOf(`</${tag}>`, start);
  return said.slice(start + tag.length + 2, end < 0 ? undefined : end);
}
