import type { Lookup, Realm } from "./table.ts";

/** Names one process for all time, which a PID alone does not. */
export interface Identity extends Realm {
  pid: number;
  /** The start token, `ALREADY_GONE`, or null if it could not be read. */
  start: string | null;
}

export type Liveness = "alive" | "gone" | "unknown";

/** Matches no process, so whoever gets this PID later is a stranger. */
export const ALREADY_GONE = "gone";

export function isSameProcess(a: Identity, b: Identity): boolean {
  // A hook can outlive its agent, and then knows it by PID alone.
  const isSameStart = a.start === b.start || a.start === ALREADY_GONE || b.start === ALREADY_GONE;
  return a.pid === b.pid && isSameStart && a.boot === b.boot && a.namespace === b.namespace;
}

export function isFromEarlierBoot(then: Realm, now: Realm): boolean {
  return then.host === now.host && then.boot !== "" && now.boot !== "" && then.boot !== now.boot;
}

/** Whether a PID of that realm means nothing here. A container has a host name of its own, and its machine's boot. */
export function isElsewhere(then: Realm, here: Realm): boolean {
  if (isFromEarlierBoot(then, here)) return false;
  return (
    then.namespace !== here.namespace || (then.host !== here.host && (then.boot === "" || then.boot !== here.boot))
  );
}

/** "Cannot tell" is never "gone". */
export function judge(identity: Identity, here: Realm, lookup: (pid: number) => Lookup): Liveness {
  if (isFromEarlierBoot(identity, here)) return "gone";
  if (isElsewhere(identity, here)) return "unknown";
  const found = lookup(identity.pid);
  if (found === "absent" || identity.start === ALREADY_GONE) return "gone";
  if (found === "unknown" || identity.start === null) return "unknown";
  return found.zombie || found.start !== identity.start ? "gone" : "alive";
}
