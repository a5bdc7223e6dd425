// A message is one line, whatever the names in it hold. One that needs several says so by carrying them.

import { Failure, messageOf } from "./errors.ts";

export function failureInLines(lines: string[], exitCode?: number): Failure {
  return Object.assign(new Failure(lines.join("\n"), exitCode), { lines });
}

/** By shape, not by class, as in `exitCodeOf`. */
export function linesOf(error: unknown): string[] {
  const lines = (error as { lines?: unknown } | null)?.lines;
  return Array.isArray(lines) ? lines : [messageOf(error)];
}

/** Another program's output, set in so that none of it passes for ours. */
export function quotedLines(text: string): string[] {
  return text === "" ? [] : text.split("\n").map((line) => `  | ${line}`);
}
