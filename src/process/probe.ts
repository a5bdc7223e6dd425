import { PLATFORM } from "../base/platform.ts";
import type { Identity, Liveness } from "./identity.ts";
import { ALREADY_GONE, judge } from "./identity.ts";
import { linuxTable } from "./linux.ts";
import { macTable, windowsTable } from "./other-platforms.ts";
import type { Ancestor, Lookup, ProcessTable, Realm } from "./table.ts";
import { isCertainlyAbsent } from "./table.ts";

const CONFIRM_EVERY_MS = 10_000;

export const processTable: ProcessTable =
  PLATFORM === "linux" ? linuxTable : PLATFORM === "win32" ? windowsTable : macTable;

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
