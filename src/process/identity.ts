import { linuxTable } from "./linux.ts";
import { macTable, windowsTable } from "./other-platforms.ts";
import { isCertainlyAbsent, type Lookup, type ProcessRow, type ProcessTable, type Realm } from "./table.ts";

/** Names one process for all time, which a PID alone does not. */
export interface Identity extends Realm {
  pid: number;
  /** The start token, `ALREADY_GONE`, or null if it could not be read. */
  start: string | null;
}

export type Liveness = "alive" | "gone" | "unknown";

/** Matches no process, so whoever gets this PID later is a stranger. */
const ALREADY_GONE = "gone";
const CONFIRM_EVERY_MS = 10_000;

export const processTable: ProcessTable =
  process.platform === "linux" ? linuxTable : process.platform === "win32" ? windowsTable : macTable;

let realm: Realm | undefined;
let self: Identity | undefined;

export function currentRealm(): Realm {
  realm ??= processTable.realm();
  return realm;
}

/** The identity of whatever has this PID now. If nothing has, the identity probes as gone for ever. */
export function identify(pid: number): Identity {
  const found = processTable.lookup(pid);
  const start = found === "absent" ? ALREADY_GONE : found === "unknown" ? null : found.start;
  return { pid, start, ...currentRealm() };
}

export function ownIdentity(): Identity {
  self ??= identify(process.pid);
  return self;
}

export function isSameProcess(a: Identity, b: Identity): boolean {
  // A hook can outlive its agent, and then knows it by PID alone.
  const isSameStart = a.start === b.start || a.start === ALREADY_GONE || b.start === ALREADY_GONE;
  return a.pid === b.pid && isSameStart && a.boot === b.boot && a.namespace === b.namespace;
}

export function isFromEarlierBoot(then: Realm, now: Realm = currentRealm()): boolean {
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

export function probe(identity: Identity): Liveness {
  return judge(identity, currentRealm(), processTable.lookup);
}

const recent = new Map<number, { row: Lookup; at: number }>();

/** `probe` for loops. Where a lookup needs a subprocess, signal 0 does the polling and identity is confirmed slowly. */
export function poll(identity: Identity): Liveness {
  if (processTable.isCheap) return probe(identity);
  return judge(identity, currentRealm(), (pid) => {
    if (isCertainlyAbsent(pid)) return "absent";
    const last = recent.get(pid);
    const isFresh = last && performance.now() - last.at < CONFIRM_EVERY_MS;
    if (isFresh && (typeof last.row === "string" || last.row.start === identity.start)) return last.row;
    if (recent.size > 100) recent.clear();
    const row = processTable.lookup(pid);
    recent.set(pid, { row, at: performance.now() });
    return row;
  });
}

export interface Ancestor extends ProcessRow {
  commandLine: string[];
}

const MAX_ANCESTORS = 32;

/** The process `pid`, then its parent, and so on. Lazy, because the one wanted is usually near. */
export function* lineage(pid: number): Generator<Ancestor> {
  for (let next = pid, depth = 0; next >= 1 && depth < MAX_ANCESTORS; depth++) {
    const row = processTable.lookup(next);
    if (typeof row === "string") return;
    yield { ...row, commandLine: processTable.commandLine(next) };
    next = row.parentPid;
  }
}
