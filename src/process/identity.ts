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

/** "Cannot tell" is never "gone". */
export function judge(identity: Identity, here: Realm, lookup: (pid: number) => Lookup): Liveness {
  if (identity.host !== here.host) return "unknown";
  if (isFromEarlierBoot(identity, here)) return "gone";
  if (identity.namespace !== here.namespace) return "unknown";
  const found = lookup(identity.pid);
  if (found === "absent" || identity.start === ALREADY_GONE) return "gone";
  if (found === "unknown" || identity.start === null) return "unknown";
  return found.zombie || found.start !== identity.start ? "gone" : "alive";
}
