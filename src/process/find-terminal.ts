import { lineage } from "./probe.ts";
import type { Ancestor } from "./table.ts";
import { hasTerminal, type Terminal } from "./terminal.ts";

const SHELL = /^-?(a|ba|da|z|k|mk|c|tc|fi|xon|pw)?sh$|^-?nu$/;

/** Null if the process has no controlling terminal, and undefined if that cannot be told. */
export function findTerminal(pid: number): Terminal | null | undefined {
  const isControlled = hasTerminal(pid);
  if (!isControlled) return isControlled === false ? null : undefined;
  let job: number | undefined;
  for (const ancestor of lineage(pid)) {
    job ??= ancestor.groupId;
    if (ancestor.groupId === job) continue;
    const isShell = isInteractiveShell(ancestor) && hasTerminal(ancestor.pid);
    return { shell: isShell ? { pid: ancestor.pid, start: ancestor.start } : null };
  }
  return { shell: null };
}

/** A shell that was given a command or a script exits when that does. */
export function isInteractiveShell({ name, commandLine }: Pick<Ancestor, "name" | "commandLine">): boolean {
  const args = commandLine.slice(1).filter((_, at) => !/^--(rcfile|init-file)$/.test(commandLine[at] ?? ""));
  return SHELL.test(name) && args.every((word) => word.startsWith("-") && !/^-\w*c|^--command/.test(word));
}
