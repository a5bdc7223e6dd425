import { existsSync, readFileSync } from "node:fs";
import { attempt } from "../base/errors.ts";
import { namesIn } from "../base/files.ts";
import { procPath } from "../base/platform.ts";
import { environmentsOf } from "./details.ts";
import { processTable } from "./probe.ts";
import { isCertainlyAbsent, type Lookup } from "./table.ts";

/** Start tokens by PID, for processes of one realm. */
export type Starts = Record<number, string>;

const MAX_PROCESSES = 256;

/** Whether the kernel lists a process's children. Otherwise finding them takes the whole table. */
export const listsChildren = (): boolean => existsSync(procPath(`self/task/${process.pid}/children`));

/** A child is listed under the thread that started it. */
const childPids = (pid: number): string[] =>
  namesIn(procPath(`${pid}/task`)).flatMap(
    (task) => attempt(() => readFileSync(procPath(`${pid}/task/${task}/children`), "utf8"), "").match(/\d+/g) ?? [],
  );

/** Those of `roots` that still live, and all that is below them now. */
export function withDescendants(roots: Starts): Starts {
  const all = listsChildren() ? null : processTable.all();
  // A table that could not be read shows nothing to have gone.
  if (all?.length === 0) return roots;
  const lookup = (pid: string): Lookup =>
    all ? (all.find((row) => row.pid === Number(pid)) ?? "absent") : processTable.lookup(Number(pid));
  const found = new Map<number, string>();
  for (const row of Object.keys(roots).map(lookup)) {
    if (typeof row !== "string" && !row.zombie && row.start === roots[row.pid]) found.set(row.pid, row.start);
  }
  for (const pid of found.keys()) {
    for (const row of all ?? childPids(pid).map(lookup)) {
      if (typeof row !== "string" && !row.zombie && row.parentPid === pid && found.size < MAX_PROCESSES)
        found.set(row.pid, row.start);
    }
  }
  return Object.fromEntries(found);
}

/** What has `variable` and is left of a process group. A leader that lives is no orphan, or has only inherited the number. */
export function orphansOf(groupId: number, variable: string): Starts {
  if (groupId <= 1 || isCertainlyAbsent(-groupId)) return {};
  const members = processTable.all().filter((row) => row.groupId === groupId && !row.zombie);
  if (members.some(({ pid }) => pid === groupId)) return {};
  const environments = environmentsOf(members.map(({ pid }) => pid));
  return Object.fromEntries(
    members.filter(({ pid }) => environments.get(pid)?.[variable]).map(({ pid, start }) => [pid, start]),
  );
}
