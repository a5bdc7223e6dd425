// Reads JSON that another program wrote, whose shape may change at any release: a field of the wrong type is an empty one.

import { attempt } from "./errors.ts";

export type Fields = Readonly<Record<string, unknown>>;

export function fields(value: unknown): Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value) ? (value as Fields) : {};
}

export function list(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function text(value: unknown): string {
  return typeof value === "string" ? value : "";
}

/** The text of a message's content, which is a string or a list of parts. */
export function textOf(content: unknown): string {
  if (typeof content === "string") return content;
  return list(content)
    .map((part) => text(part) || text(fields(part).text))
    .filter(Boolean)
    .join("\n");
}

/** A tool's input as text. */
export function spelledOut(input: unknown): string {
  // Parsing takes any depth of nesting, but writing overflows the stack.
  return typeof input === "string" ? input : attempt(() => JSON.stringify(input) ?? "", "");
}
