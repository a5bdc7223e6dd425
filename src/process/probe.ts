import { PLATFORM } from "../base/platform.ts";
import type { Identity, Liveness } from "./identity.ts";
import { ALREADY_GONE, judge } from "./identity.ts";
import { linuxTable } from "./linux.ts";
import { macTable } from "./mac.ts";
import { RememberedTable } from "./remembered.ts";
import type { Ancestor, ProcessTable, Realm } from "./table.ts";
import { windowsTable } from "./windows.ts";

/** Null where looking is cheap. */
export const remembered =
  PLATFORM === "linux" ? null : new RememberedTable(PLATFORM === "win32" ? windowsTable : macTable);
export const processTable: ProcessTable = remembered ?? linuxTable;

let realm: Realm | undefined;
let self: Identity | undefined;

export function currentRealm(): Realm {
  realm ??= processTable.realm();
  return realm;
}

export function assumeRealm(known: Realm): void {
  realm = known;
}

/** The identity of whatever has this PID now. If nothing has, the identity probes as gone for ever. */
export function identify(pid: number): Identity {
  const found = processTable.lookup(pid);
  const start = found === "absent" ? ALREADY_GONE : found === "unknown" ? null : found.start;
  return { pid, start, ...currentRealm() };
}

/** The identity of a process that we have just started, less its start where reading that would take a subprocess. */
export function identifyChild(pid: number): Identity {
  return remembered ? { pid, start: null, ...currentRealm() } : identify(pid);
}

export function ownIdentity(): Identity {
  self ??= identify(process.pid);
  return self;
}

export function probe(identity: Identity): Liveness {
  if (remembered?.heldAt) return poll(identity);
  return judge(identity, currentRealm(), (pid) => processTable.lookup(pid));
}

/** `probe` for loops and lists. Where a lookup needs a subprocess, signal 0 does the polling and identity is confirmed slowly. */
export function poll(identity: Identity): Liveness {
  return remembered ? judge(identity, currentRealm(), () => remembered.recall(identity)) : probe(identity);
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
