import type { Leftover } from "../sessions/inspect/leftovers.ts";
import type { Session } from "../sessions/model/record.ts";
import { counted, size } from "./format.ts";
import { cellOf, cutTo } from "./width.ts";

const MAX_NAMED = 5;
const MAX_COMMAND_WIDTH = 80;

export function leftoverJson({ process, command, memoryBytes }: Leftover): Record<string, unknown> {
  return { pid: process.pid, command, memory_bytes: memoryBytes };
}

export function sessionsOf(leftovers: Leftover[]): Session[] {
  return [...new Map(leftovers.map(({ session }) => [session.id, session])).values()];
}

/** Such as "3 processes (210 MB)". */
export function amountOf(leftovers: Leftover[]): string {
  const bytes = leftovers.reduce((sum, { memoryBytes }) => sum + (memoryBytes ?? 0), 0);
  return `${leftovers.length} process${leftovers.length === 1 ? "" : "es"}${bytes > 0 ? ` (${size(bytes)})` : ""}`;
}

/** Such as "2 ended sessions left 3 processes (210 MB) running". */
export function leftoversInBrief(leftovers: Leftover[]): string {
  return `${counted(sessionsOf(leftovers).length, "ended session")} left ${amountOf(leftovers)} running`;
}

/** The largest few, one to a line of at most `width`. */
export function leftoverLines(leftovers: Leftover[], width: number): string[] {
  const largest = leftovers.toSorted((a, b) => (b.memoryBytes ?? 0) - (a.memoryBytes ?? 0));
  const lines = largest.slice(0, MAX_NAMED).map(({ process, command, memoryBytes }) => {
    const facts = ` (pid ${process.pid}${memoryBytes === null ? "" : `, ${size(memoryBytes)}`})`;
    return cutTo(cellOf(command), Math.max(10, Math.min(MAX_COMMAND_WIDTH, width - facts.length))) + facts;
  });
  return largest.length > MAX_NAMED ? [...lines, `and ${largest.length - MAX_NAMED} more`] : lines;
}
