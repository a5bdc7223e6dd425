import type { Database } from "../base/database.ts";
import { type Identity, isSameProcess } from "../process/identity.ts";
import { identifyChild, ownIdentity } from "../process/probe.ts";
import { spawnDetached } from "../process/spawn.ts";
import { WATCHER_MALLOC, WATCHER_NODE_FLAGS } from "../process/tuning.ts";
import { liveRegistration, watcherOf } from "../sessions/inspect/ownership.ts";
import { isRegistered, register, unregisterWatcher } from "../sessions/store/ownership.ts";

// A session has one registered watcher. Whoever is about to start one reserves the place in a transaction and spawns
// after it, so simultaneous hooks start one watcher, and a reservation dies with the process that made it.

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
  const watcher = pid === undefined ? null : identifyChild(pid);
  db.transaction(() => {
    if (!isRegistered(db, sessionId, ownIdentity())) return;
    // Known by its PID alone, the watcher would not recognise itself, so the place stays a reservation until it comes.
    if (watcher) register(db, sessionId, { process: watcher, isReservation: watcher.start === null });
    else unregisterWatcher(db, sessionId);
  });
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
