import { parseJson } from "../base/json.ts";
import { Fields } from "./fields.ts";
import { maskText, mayHoldSecret } from "./text.ts";

/** Beyond this depth of JSON in a string, the text rules take over; they see through most escaping too. */
const MAX_DEPTH = 16;

/** Replaces recognised secrets. JSON stays JSON of the same structure, and text with no secret is returned as it is. */
export function mask(text: string): string {
  return maskAtDepth(text, 0);
}

/** A copy of a JSON value with every string masked and well formed. */
export function maskDeep<T>(value: T): T {
  const fields = new Fields(value, mask);
  const visit = (item: unknown): unknown => {
    if (typeof item === "string") return fields.string(item.toWellFormed());
    if (typeof item === "number") return fields.isSecretNumber(String(item)) ? 0 : item;
    if (typeof item !== "object" || item === null) return item;
    if (Array.isArray(item)) return item.map(visit);
    const entries = Object.entries(item).map(([key, member]) => [fields.key(key.toWellFormed()), visit(member)]);
    fields.endObject();
    return Object.fromEntries(entries);
  };
  return visit(value) as T;
}

function maskAtDepth(text: string, depth: number): string {
  if (depth >= MAX_DEPTH || !/^\s*["[{]/.test(text)) return maskText(text);
  if (!mayHoldSecret(text)) return text;
  const value = parseJson(text);
  if (value === undefined) return maskText(text);
  return maskJson(text, new Fields(value, (content) => maskAtDepth(content, depth + 1)));
}

/** Rewrites only the strings that change, so that spacing, key order and big numbers stay as they were written. */
function maskJson(json: string, fields: Fields): string {
  const token = /["}]|-?\d[\d.eE+-]*/g;
  const colon = /\s*:/y;
  let masked = "";
  let copied = 0;
  const replace = (start: number, end: number, literal: string): void => {
    masked += json.slice(copied, start) + literal;
    copied = end;
  };
  for (let match = token.exec(json); match; match = token.exec(json)) {
    const { 0: found, index: start } = match;
    if (found === "}") fields.endObject();
    else if (found === '"') {
      const end = endOfString(json, start);
      token.lastIndex = colon.lastIndex = end;
      const literal = json.slice(start, end);
      const text: string = literal.includes("\\") ? JSON.parse(literal) : literal.slice(1, -1);
      const result = colon.test(json) ? fields.key(text) : fields.string(text);
      if (result !== text) replace(start, end, JSON.stringify(result));
    } else if (fields.isSecretNumber(found)) replace(start, token.lastIndex, "0");
  }
  return copied === 0 ? json : masked + json.slice(copied);
}

function endOfString(json: string, opening: number): number {
  for (let quote = json.indexOf('"', opening + 1); ; quote = json.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (json[quote - 1 - backslashes] === "\\") backslashes++;
    if (backslashes % 2 === 0) return quote + 1;
  }
}
