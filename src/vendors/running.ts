// The processes around an agent that is already running.

import { cwdOf } from "../process/details.ts";
import { processTable } from "../process/probe.ts";
import type { Ancestor } from "../process/table.ts";
import { isAgent, type Marks } from "./ancestry.ts";

const MAX_WRAPPER_DEPTH = 3;

/** The process `pid` and those that it may be a wrapper of, nearest first. */
export function familyOf(pid: number): Ancestor[] {
  const all = processTable.all();
  let generation = all.filter((row) => row.pid === pid);
  const family = [...generation];
  for (let depth = 0; depth < MAX_WRAPPER_DEPTH; depth++) {
    const parents = new Set(generation.map((row) => row.pid));
    generation = all.filter((row) => parents.has(row.parentPid));
    family.push(...generation);
  }
  return family.map((row) => ({ ...row, commandLine: processTable.commandLine(row.pid, row) }));
}

/** The agents outside `family` that run in `cwd`. Files alone cannot tell their sessions from the family's. */
export function neighboursOf(family: Ancestor[], cwd: string, marks: Marks): Ancestor[] {
  const isRelated = (pid: number): boolean => family.some((member) => member.pid === pid || member.parentPid === pid);
  return processTable
    .all()
    .filter(({ pid }) => !isRelated(pid))
    .map((row) => ({ ...row, commandLine: processTable.commandLine(row.pid, row) }))
    .filter((row) => isAgent(row, marks) && cwdOf(row.pid) === cwd);
}
