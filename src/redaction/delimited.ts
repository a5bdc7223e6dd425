import type { Kind, Name } from "./names.ts";
import { endOf, matchAt, type Span } from "./rule.ts";
import { endOfWord, isCode } from "./unquoted.ts";
import { HEAD_LENGTH, headAt, secretStart } from "./values.ts";

/** A string or a list of strings, at any depth of escaping. `undefined` if no quote opens at `index`. */
export function quotedValue(text: string, kind: Kind, index: number, separator: string): Span | null | undefined {
  const opening = matchAt(/(\[ ?|[rbu])?(\\{0,64})("""|'''|["'`])/y, text, index);
  if (!opening) return undefined;
  const [, prefix = "", backslashes = "", quote = ""] = opening;
  const start = index + opening[0].length;
  const head = headAt(text, start);
  // In `ask("Password: ")`, the quote closes the string that the name is in.
  if (!separator.includes(quote) && /^(?:[ \r]*[\n,;)\]}]| [+.%] |\+\w+[+)])/.test(head) && quote.length === 1)
    return null;

  const offset = secretStart(kind, head.slice(0, closingQuote(head, 0, backslashes.length, quote)));
  if (offset < 0) return null;
  let end = closingQuote(text, start, backslashes.length, quote);
  while (prefix.startsWith("[")) {
    const nextItem = endOf(/\\{0,64}["'], ?\\{0,64}["']/y, text, end);
    if (nextItem === end) break;
    end = closingQuote(text, nextItem, backslashes.length, quote);
  }
  return { start: start + offset, end };
}

/** The closing quote has as many backslashes as the opening one, plus whole escaped ones. A cut string ends with its line. */
function closingQuote(text: string, from: number, escapes: number, quote: string): number {
  let backslashes = 0;
  for (let index = from; index < text.length; index++) {
    const character = text[index];
    if (character === "\n" && quote.length === 1) return index;
    const closes = backslashes < escapes || backslashes % (2 * escapes + 2) === escapes;
    if (closes && character === quote[0] && text.startsWith(quote, index))
      return index - Math.min(escapes, backslashes);
    backslashes = character === "\\" ? backslashes + 1 : 0;
  }
  return text.length;
}

/** The credentials of an `Authorization` header, after its scheme, or all of a `Cookie` header. */
export function headerValue(text: string, name: Name, start: number): Span | null {
  const head = headAt(text, start);
  const value = head.slice(0, endOfHeader(head, 0));
  const offset = secretStart(name.kind, value);
  if (offset < 0) return null;
  const word = value.slice(offset, endOfWord(value, offset));
  if (offset === 0 ? isCode(name.text, "colon", word, value.slice(word.length)) : secretStart("password", word) < 0)
    return null;
  const isOneWord = offset > 0 && !/^\w+=[^=]/.test(value.slice(offset));
  return { start: start + offset, end: isOneWord ? endOfWord(text, start + offset) : endOfHeader(text, start) };
}

/** At the end of the line, or at a quote that does not belong to a `field="value"`. */
function endOfHeader(text: string, from: number): number {
  const stop = /(=\\{0,64}"[^"\s,;][^"\n]{0,2000}"(?=[,;\s\\"']|$))|[\r\n"'`]|\\[nr]/g;
  stop.lastIndex = from;
  let match = stop.exec(text);
  while (match?.[1]) match = stop.exec(text);
  let end = match?.index ?? text.length;
  while (match && end > from && text[end - 1] === "\\") end--;
  return end;
}

/** The text of an XML element. */
export function elementText(text: string, kind: Kind, start: number): Span | null {
  const content = /[^<\r\n]*/y;
  const head = headAt(text, start);
  const length = endOf(content, head, 0);
  const isClosed = length === HEAD_LENGTH ? !head.includes(" ") : head.startsWith("</", length);
  return isClosed && secretStart(kind, head.slice(0, length)) >= 0 ? { start, end: endOf(content, text, start) } : null;
}

/** YAML's `name: |`, whose value is the lines that are indented as far as the next one. */
export function blockScalar(text: string, kind: Kind, indicator: number): Span | null {
  const [opening, indent, first] = matchAt(/.{1,2}\r?\n( {1,60})(\S[^\r\n]{0,200})/y, text, indicator) ?? [];
  if (!opening || !first || secretStart(kind, first) < 0) return null;
  const start = indicator + opening.length - first.length;
  let end = endOf(/[^\n]*/y, text, start);
  while (text.startsWith(`\n${indent}`, end)) end = endOf(/[^\n]*/y, text, end + 1);
  return { start, end };
}

/** YAML's `name:` with a word, or a list of words, on the lines below. Code puts words there too, so a plain one stays. */
export function scalarsBelow(text: string, { kind, text: name, start: nameStart }: Name, lineEnd: number): Span | null {
  if (!matchAt(/(?<=(?:^|\n)[ \t]{0,60}(?:- )?)/y, text, nameStart)) return null;
  const scalar = /\r?\n(?: {0,60}- | {1,60})(["']?)([^\s"']*[^\s"':;,])\1(?=\r?\n|$)/y;
  const [line, quote = "", word] = matchAt(scalar, text, lineEnd) ?? [];
  if (!line || !word || secretStart(kind === "key" ? kind : "token", word) < 0) return null;
  if (!quote && isCode(name, "colon", word, "")) return null;
  const start = lineEnd + line.length - word.length - quote.length;
  let end = lineEnd + line.length;
  while (line.includes("- ") && matchAt(/\r?\n {0,60}- /y, text, end) && endOf(scalar, text, end) > end) {
    end = endOf(scalar, text, end);
  }
  return { start, end: end - quote.length };
}
