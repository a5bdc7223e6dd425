import type { Database } from "../../base/database.ts";
import { type Identity, isSameProcess } from "../../process/identity.ts";
import { identify, ownIdentity, poll } from "../../process/probe.ts";
import { spawnDetached } from "../../process/spawn.ts";

// Each session has one seat for a watcher. Whoever is about to start one reserves the seat in a transaction and spawns
// after it, so simultaneous hooks start one watcher, and a reservation dies with the process that made it.

/** A watcher waits far more than it computes: a small young generation, one helper thread, and fewer compilers. */
const WATCHER_NODE_FLAGS = ["--max-semi-space-size=1", "--v8-pool-size=1"];
// Node refuses to start with a V8 flag that it no longer has, so undocumented ones go only to versions known to take them.
if (Number.parseInt(process.versions.node, 10) <= 24) WATCHER_NODE_FLAGS.push("--liftoff-only", "--no-sparkplug");

/** One arena, and large blocks handed straight back: glibc would otherwise keep 2 MB of what starting up has freed. */
const WATCHER_MALLOC = { MALLOC_ARENA_MAX: "1", MALLOC_MMAP_THRESHOLD_: "131072" };

interface Seat {
  process: Identity;
  reserved: boolean;
}

function seatOf(db: Database, sessionId: string): Seat | null {
  const row = db.get<{ process: string; reserved: number }>("SELECT * FROM watchers WHERE session_id = ?", sessionId);
  const seat = row && { process: JSON.parse(row.process) as Identity, reserved: row.reserved === 1 };
  return seat && poll(seat.process) !== "gone" ? seat : null;
}

function seat(db: Database, sessionId: string, process: Identity, reserved: boolean): void {
  db.run("INSERT OR REPLACE INTO watchers VALUES (?, ?, ?)", sessionId, JSON.stringify(process), Number(reserved));
}

/** The live watcher, or the live process that is starting one. */
export function watcherOf(db: Database, sessionId: string): Identity | null {
  return seatOf(db, sessionId)?.process ?? null;
}

/** True if the caller must now call `startReservedWatcher`, outside the transaction. */
export function reserveWatcher(db: Database, sessionId: string): boolean {
  return db.transaction(() => {
    if (seatOf(db, sessionId)) return false;
    seat(db, sessionId, ownIdentity(), true);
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
    if (!isOwnSeat(db, sessionId)) return;
    if (watcher) seat(db, sessionId, watcher, false);
    else vacateSeat(db, sessionId);
  });
}

/** For a watcher to call as it starts, so that what it starts in turn is not tuned like it. */
export function forgetWatcherTuning(): void {
  for (const [name, value] of Object.entries(WATCHER_MALLOC)) if (process.env[name] === value) delete process.env[name];
}

export function ensureWatcher(db: Database, sessionId: string, env?: NodeJS.ProcessEnv): void {
  if (!watcherOf(db, sessionId) && reserveWatcher(db, sessionId)) startReservedWatcher(db, sessionId, env);
}

/** Seats this process. Returns the other watcher instead, if there is one. */
export function takeSeat(db: Database, sessionId: string): Identity | null {
  return db.transaction(() => {
    const taken = seatOf(db, sessionId);
    if (taken && !taken.reserved && !isSameProcess(taken.process, ownIdentity())) return taken.process;
    seat(db, sessionId, ownIdentity(), false);
    return null;
  });
}

export function isOwnSeat(db: Database, sessionId: string): boolean {
  const own = JSON.stringify(ownIdentity());
  return db.get("SELECT 1 FROM watchers WHERE session_id = ? AND process = ?", sessionId, own) !== undefined;
}

export function vacateSeat(db: Database, sessionId: string): void {
  db.run("DELETE FROM watchers WHERE session_id = ?", sessionId);
}
