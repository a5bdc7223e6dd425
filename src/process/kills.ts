// What Linux tells of how a process was killed. Elsewhere it is unknown.

import { existsSync, readFileSync } from "node:fs";
import { attempt } from "../base/errors.ts";
import { procPath } from "../base/platform.ts";
import type { Identity } from "./identity.ts";

const read = (path: string): string => attempt(() => readFileSync(path, "utf8"), "");

/** The file that counts the kills for lack of memory in a process's cgroup. Null if there is none. */
export function findOomCounter(
  pid: number,
  cgroups: string = read(procPath(`${pid}/cgroup`)),
  root: string = "/sys/fs/cgroup",
): string | null {
  const v1 = /^\d+:memory:(\/.*)$/m.exec(cgroups)?.[1];
  const [mount, file] = v1 ? [`${root}/memory`, "memory.oom_control"] : [root, "memory.events.local"];
  // A cgroup without the controller is counted in the nearest above it, and a container may see its own as the root.
  for (let path = v1 ?? /^0::(\/.*)$/m.exec(cgroups)?.[1]; path !== undefined; ) {
    if (existsSync(`${mount}${path}/${file}`)) return `${mount}${path}/${file}`;
    path = path ? path.slice(0, path.lastIndexOf("/")) : undefined;
  }
  return null;
}

/** NaN if it cannot be read. */
export function oomKills(counter: string | null): number {
  return Number(counter === null ? Number.NaN : /^oom_kill (\d+)/m.exec(read(counter))?.[1]);
}

/** What `wait` will report of a process that is dying and not yet reaped. 0 for one that lives, and null once it is reaped. */
export function waitStatusOf({ pid, start }: Identity): number | null {
  const stat = read(procPath(`${pid}/stat`));
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return fields[19] === start ? Number(fields[49]) : null;
}
