// Who is responsible for a session: the watcher that follows its agent, and the owner that delivers it. They are one
// process except while a delivery outlasts its run. Older watchers read both tables, so their names stay.

import type { Database } from "../../base/database.ts";
import type { Identity } from "../../process/identity.ts";

export interface Registration {
  process: Identity;
  /** `process` is not the watcher, but is about to start one. */
  isReservation: boolean;
}

/** Its process may have died since. */
export function registrationOf(db: Database, sessionId: string): Registration | null {
  const row = db.get<{ process: string; reserved: number }>("SELECT * FROM watchers WHERE session_id = ?", sessionId);
  return row ? { process: JSON.parse(row.process) as Identity, isReservation: row.reserved === 1 } : null;
}

export function register(db: Database, sessionId: string, { process, isReservation }: Registration): void {
  db.run("INSERT OR REPLACE INTO watchers VALUES (?, ?, ?)", sessionId, JSON.stringify(process), Number(isReservation));
}

export function isRegistered(db: Database, sessionId: string, process: Identity): boolean {
  const sql = "SELECT 1 FROM watchers WHERE session_id = ? AND process = ?";
  return db.get(sql, sessionId, JSON.stringify(process)) !== undefined;
}

export function unregisterWatcher(db: Database, sessionId: string): void {
  db.run("DELETE FROM watchers WHERE session_id = ?", sessionId);
}

export interface Owner {
  /** Null once it has let go. */
  process: Identity | null;
  /** Rises with each new owner, which shuts the old one out. */
  epoch: number;
  renewedAt: number;
}

export function ownerOf(db: Database, sessionId: string): Owner | null {
  const sql = "SELECT process, epoch, renewed_at AS renewedAt FROM claims WHERE session_id = ?";
  const row = db.get<Omit<Owner, "process"> & { process: string | null }>(sql, sessionId);
  return row ? { ...row, process: JSON.parse(row.process ?? "null") as Identity | null } : null;
}

/** Returns the new owner's epoch. Call it in the transaction that found the session free. */
export function setOwner(db: Database, sessionId: string, process: Identity): number {
  const epoch = (ownerOf(db, sessionId)?.epoch ?? 0) + 1;
  db.run("INSERT OR REPLACE INTO claims VALUES (?, ?, ?, ?)", sessionId, JSON.stringify(process), epoch, Date.now());
  return epoch;
}

export function isOwnersEpoch(db: Database, sessionId: string, epoch: number): boolean {
  return db.get("SELECT 1 FROM claims WHERE session_id = ? AND epoch = ?", sessionId, epoch) !== undefined;
}

export function renewOwner(db: Database, sessionId: string, epoch: number): void {
  db.run("UPDATE claims SET renewed_at = ? WHERE session_id = ? AND epoch = ?", Date.now(), sessionId, epoch);
}

export function releaseOwner(db: Database, sessionId: string, epoch: number): void {
  db.run("UPDATE claims SET process = NULL WHERE session_id = ? AND epoch = ?", sessionId, epoch);
}
