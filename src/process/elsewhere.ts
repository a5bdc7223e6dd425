// What can be known of a process in another PID namespace, or on another machine, that shares our home.

import { readFileSync, readlinkSync } from "node:fs";
import { attempt } from "../base/errors.ts";
import { procPath } from "../base/platform.ts";
import { isContainer, MACHINE_NAMESPACE } from "./container.ts";
import { type Identity, isElsewhere, isSameProcess, type Liveness } from "./identity.ts";
import { linuxTable } from "./linux.ts";
import { hasLeftLock, isAnyPresentIn } from "./presence.ts";
import type { ProcessRow, Realm } from "./table.ts";

const read = (pid: number, file: string): string =>
  attempt(() => readFileSync(procPath(`${pid}/${file}`), "latin1"), "");

/**
 * The processes that have this PID inside some container. Null unless we can see them all: only the machine's own
 * namespace holds every other, and `hidepid` hides other users' processes, the first among them.
 */
function numberedInside(pid: number, then: Realm, here: Realm): ProcessRow[] | null {
  if (here.namespace !== MACHINE_NAMESPACE || then.boot !== here.boot || !read(1, "status").includes("NSpid:"))
    return null;
  const innermost = new RegExp(`^NSpid:(\\t\\d+)+\\t${pid}$`, "m");
  return linuxTable.all().filter((row) => !row.zombie && innermost.test(read(row.pid, "status")));
}

/** Whoever was last found, so that polling it does not go through every process again. */
let lastFound: { identity: Identity; pid: number } | undefined;

function lookInside(identity: Identity, here: Realm): Liveness {
  const known = lastFound && isSameProcess(lastFound.identity, identity) ? linuxTable.lookup(lastFound.pid) : "unknown";
  if (typeof known !== "string" && !known.zombie && known.start === identity.start) return "alive";
  const rows = isContainer(identity) && identity.start !== null ? numberedInside(identity.pid, identity, here) : null;
  const found = rows?.find(({ start }) => start === identity.start);
  if (found) lastFound = { identity, pid: found.pid };
  if (found) return "alive";
  // A container whose clock is shifted reads other start times than we do.
  return !rows || rows.some(({ pid }) => /[1-9]/.test(read(pid, "timens_offsets"))) ? "unknown" : "gone";
}

/** For ever true once it is. While any of ours lives in that realm, judging its processes is left to it. */
export function isGoneElsewhere(identity: Identity, here: Realm): boolean {
  if (!isElsewhere(identity, here)) return false;
  return hasLeftLock(identity) || (!isAnyPresentIn(identity) && lookInside(identity, here) === "gone");
}

/** Whether nothing shows that a process elsewhere lives, and nothing of ours is left there to tell. It is no proof. */
export function isUnheardOf(identity: Identity, here: Realm): boolean {
  return isElsewhere(identity, here) && !isAnyPresentIn(identity) && lookInside(identity, here) !== "alive";
}

/** Whether the container that the process ran in is provably over. The kernel gives its number to the next one. */
export function hasContainerStopped(identity: Identity, here: Realm): boolean {
  if (!isContainer(identity) || identity.boot !== here.boot) return false;
  const isOlder = ({ start }: ProcessRow): boolean => !(Number(start) > Number(identity.start));
  if (identity.namespace === here.namespace) {
    const first = linuxTable.lookup(1);
    return typeof first !== "string" && !isOlder(first);
  }
  const mayBeIts = ({ pid }: ProcessRow): boolean =>
    attempt(() => readlinkSync(procPath(`${pid}/ns/pid`)) === identity.namespace, true);
  return numberedInside(1, identity, here)?.some((first) => isOlder(first) && mayBeIts(first)) === false;
}
