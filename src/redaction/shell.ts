import { endOf, matchAt, type Span } from "./rule.ts";

/** A word of a command as it is written, with its quotes. */
export interface Word extends Span {
  text: string;
  /** In single quotes, where a dollar sign starts no variable. */
  isVerbatim?: boolean;
}

/** How far a command, or a here-document, is read. */
export const REACH = 8192;
const MAX_WORDS = 200;

const GAP = /(?:[ \t]|\\{1,2}\r?\n)*/y;
/** A quote in the middle of a word is taken to close a string that the whole command is in. */
const WORD =
  /<<<|<<-?|<\(|\d?[<>]+&?|(?:(?<=[\s=<'"]|\s-\w)(?:\$?'[^']*(?:'|$)|"(?:[^"\\]|\\[\s\S])*(?:"|$)|\\".*?\\")|\$\{\{[^}]{0,200}\}\}|\$\([^)]*\)|\\[^\s"n]|[^\s"'`\\|;&()<>])+/y;

/** The words and redirections from `start` to the end of that command, to `limit`, or to a word that `stop` matches. */
export function wordsFrom(text: string, start: number, limit: number, stop?: RegExp): Word[] {
  const command = text.slice(start, limit);
  const words: Word[] = [];
  for (let index = endOf(GAP, command, 0); ; index = endOf(GAP, command, index)) {
    const word = matchAt(WORD, command, index)?.[0];
    if (!word || word.startsWith("#") || words.length === MAX_WORDS) return words;
    if (stop && matchAt(stop, command, index)) return words;
    words.push({ text: word, start: start + index, end: start + index + word.length });
    index += word.length;
  }
}

/** What is left of a word without its first `skipped` characters and its quotes. */
export function contentOf({ text, start }: Word, skipped: number = 0): Word {
  const from = endOf(/\$'|\\?["']/y, text, skipped);
  const content = text.slice(from).replace(/\\?["']$/, "");
  return { text: content, start: start + from, end: start + from + content.length, isVerbatim: text.endsWith("'") };
}

/** What `$(echo ...)` prints. Any other word is itself. */
export function substituted(word: Word): Word[] {
  if (!/^\$\((?:echo|printf) /.test(word.text)) return [word];
  const words = printedBy(wordsFrom(word.text, 2, word.text.length));
  return words.map((inner) => ({ ...inner, start: word.start + inner.start, end: word.start + inner.end }));
}

/** The literal text that the command around `at`, whose remaining words are given, gets on its standard input. */
export function inputOf(text: string, at: number, words: Word[]): Word[] {
  return [...pipedTo(text, at), ...redirectedIn(text, words)];
}

/** These two look back: to the pipe before a command, and to the nearest command that prints its own words. */
const STAGE = /(?<=((?<!\|)\|(?: ?\r?\n)?((?:[^\n|;&]|\\\r?\n){0,300})))/y;
const PRINTER = /(?<=((?:echo |printf |cat <<)[\s\S]{0,8192}?))/y;

function pipedTo(text: string, at: number): Word[] {
  const [, stage = "", command = ""] = matchAt(STAGE, text, at) ?? [];
  // These have the command's name as a pattern or a file.
  if (!stage || /^\s*(?:\w?grep|rg|sed|awk|tee|cat)\b/.test(command)) return [];
  const pipe = at - stage.length;
  // PowerShell pipes a bare string.
  const bare = matchAt(/(?<=(?:^|[\n;] {0,8})("[^"\n]{1,400}"|'[^'\n]{1,400}') )/y, text, pipe)?.[1];
  if (bare) return [contentOf({ text: bare, start: pipe - 1 - bare.length, end: pipe - 1 })];
  // The nearest may be a word of the secret itself.
  for (let tries = 0, start = pipe; tries < 3; tries++) {
    const distance = matchAt(PRINTER, text, start)?.[1]?.length;
    if (!distance) break;
    start -= distance;
    const words = wordsFrom(text, start, pipe);
    const filters = text.slice(words.at(-1)?.end, pipe);
    if (!/^[\s\\]*(?:\|[^\n;&]{1,200})?$/.test(filters)) continue;
    return words[0]?.text === "cat" ? redirectedIn(text, words) : printedBy(words);
  }
  return [];
}

function printedBy([program, ...rest]: Word[]): Word[] {
  if (program?.text !== "echo" && program?.text !== "printf") return [];
  const words = rest.filter(({ text }) => !/^-[neE-]+$/.test(text));
  const hasFormat = program.text === "printf" && /%[sb]/.test(words[0]?.text ?? "") && words.length > 1;
  return words.slice(hasFormat ? 1 : 0).map((word) => contentOf(word));
}

function redirectedIn(text: string, words: Word[]): Word[] {
  const index = words.findIndex((word) => /^<[<(]/.test(word.text));
  const [sign, next] = [words[index]?.text, words[index + 1]];
  if (!sign || !next) return [];
  if (sign === "<(") return printedBy(words.slice(index + 1));
  return sign === "<<<" ? [contentOf(next)] : hereDocument(text, contentOf(next));
}

/** Its lines, without their indentation. */
function hereDocument(text: string, delimiter: Word): Word[] {
  const name = /\w+/.exec(delimiter.text)?.[0];
  const start = endOf(/(?:\\\r?\n|[^\n]){0,400}/y, text, delimiter.end);
  const ahead = text.slice(start, start + REACH);
  const length = name ? ahead.search(new RegExp(`\\n[ \\t]*${name}(?![\\w=-])`)) : -1;
  return [...ahead.slice(0, Math.max(0, length)).matchAll(/\S.*/g)].map(({ 0: line, index }) => ({
    text: line,
    start: start + index,
    end: start + index + line.length,
  }));
}
