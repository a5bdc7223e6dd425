// What can be learnt about an agent that is already running. Without /proc, most of it is unknown.

import { readFileSync, readlinkSync } from "node:fs";
import { uptime } from "node:os";
import { attempt } from "../base/errors.ts";
import { type Ancestor, processTable } from "../process/identity.ts";
import { isAgent, type Marks } from "./ancestry.ts";
import { namesIn } from "./disk.ts";

const TICKS_PER_SECOND = 100;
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
  return family.map((row) => ({ ...row, commandLine: processTable.commandLine(row.pid) }));
}

/** The agents outside `family` that run in `cwd`. Files alone cannot tell their sessions from the family's. */
export function neighboursOf(family: Ancestor[], cwd: string, marks: Marks): Ancestor[] {
  const isRelated = (pid: number): boolean => family.some((member) => member.pid === pid || member.parentPid === pid);
  return processTable
    .all()
    .filter(({ pid }) => !isRelated(pid) && folderOf(pid) === cwd)
    .map((row) => ({ ...row, commandLine: processTable.commandLine(row.pid) }))
    .filter((row) => isAgent(row, marks));
}

/** The environment that a process was started with, or `fallback` if that cannot be read. */
export function environmentOf(pid: number, fallback: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const entries = attempt(() => readFileSync(`/proc/${pid}/environ`, "utf8"), "").matchAll(/([^\0=]+)=([^\0]*)\0/g);
  const env: NodeJS.ProcessEnv = Object.fromEntries([...entries].map(([, name, value]) => [name, value]));
  return env.HOME ? env : fallback;
}

export function folderOf(pid: number): string | null {
  return attempt(() => readlinkSync(`/proc/${pid}/cwd`), null);
}

export function openFilesOf(pid: number): string[] {
  return namesIn(`/proc/${pid}/fd`).map((fd) => attempt(() => readlinkSync(`/proc/${pid}/fd/${fd}`), ""));
}

/** When a Linux process started, in milliseconds on today's clock. */
export function startTimeOf({ start }: Ancestor): number {
  return Date.now() - (uptime() - Number(start) / TICKS_PER_SECOND) * 1000;
}
