import type { Database } from "../base/database.ts";
import { type Identity, isSameProcess } from "../process/identity.ts";
import { identify, ownIdentity } from "../process/probe.ts";
import { spawnDetached } from "../process/spawn.ts";
import { liveRegistration, watcherOf } from "../sessions/inspect/ownership.ts";
import { isRegistered, register, unregisterWatcher } from "../sessions/store/ownership.ts";

// A session has one registered watcher. Whoever is about to start one reserves the place in a transaction and spawns
// after it, so simultaneous hooks start one watcher, and a reservation dies with the process that made it.

/** A watcher waits far more than it computes: a small young generation, one helper thread, and fewer compilers. */
const WATCHER_NODE_FLAGS = ["--max-semi-space-size=1", "--v8-pool-size=1"];
// Node refuses to start with a V8 flag that it no longer has, so undocumented ones go only to versions known to take them.
if (Number.parseInt(process.versions.node, 10) <= 24) WATCHER_NODE_FLAGS.push("--liftoff-only", "--no-sparkplug");

/** One arena, and large blocks handed straight back: glibc would otherwise keep 2 MB of what starting up has freed. */
const WATCHER_MALLOC = { MALLOC_ARENA_MAX: "1", MALLOC_MMAP_THRESHOLD_: "131072" };

/** True if the caller must now call `startReservedWatcher`, outside the transaction. */
export function reserveWatcher(db: Database, sessionId: string): boolean {
  return db.transaction(() => {
    if (watcherOf(db, sessionId)) return false;
    register(db, sessionId, { process: ownIdentity(), isReservation: true });
    return true;
  });
}

export function startReservedWatcher(db: Database, sessionId: string, env: NodeJS.ProcessEnv = process.env): void {
  const pid = spawnDetached(["watch-detached", sessionId], {
    env: { ...WATCHER_MALLOC, ...env },
    nodeFlags: WATCHER_NODE_FLAGS,
  });
  const watcher = pid === undefined ? null : identify(pid);
  db.transaction(() => {
    if (!isRegistered(db, sessionId, ownIdentity())) return;
    if (watcher) register(db, sessionId, { process: watcher, isReservation: false });
    else unregisterWatcher(db, sessionId);
  });
}

/** For a watcher to call as it starts, so that what it starts in turn is not tuned like it. */
export function forgetWatcherTuning(): void {
  for (const [name, value] of Object.entries(WATCHER_MALLOC)) if (process.env[name] === value) delete process.env[name];
}

export function ensureWatcher(db: Database, sessionId: string, env?: NodeJS.ProcessEnv): void {
  if (!watcherOf(db, sessionId) && reserveWatcher(db, sessionId)) startReservedWatcher(db, sessionId, env);
}

/** Makes this process the watcher. Returns the other watcher instead, if there is one. */
export function becomeWatcher(db: Database, sessionId: string): Identity | null {
  return db.transaction(() => {
    const taken = liveRegistration(db, sessionId);
    if (taken && !taken.isReservation && !isSameProcess(taken.process, ownIdentity())) return taken.process;
    register(db, sessionId, { process: ownIdentity(), isReservation: false });
    return null;
  });
}
