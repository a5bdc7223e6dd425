import type { Database } from "../../base/database.ts";
import { type Identity, isSameProcess } from "../../process/identity.ts";
import { ownIdentity, poll } from "../../process/probe.ts";
import { debtors } from "./outbox.ts";
import { troubleOf } from "./troubles.ts";

// One process at a time delivers a session. Its claim is a lease only while something is owed, so an idle watcher
// writes nothing. A clock jump can expire a lease early, which is safe: the epoch shuts the old owner out.

export const LEASE_MS = 12_000;
export const RENEW_EVERY_MS = 3000;

interface ClaimRow {
  process: string | null;
  epoch: number;
  renewedAt: number;
}

function claimOf(db: Database, sessionId: string): ClaimRow | undefined {
  return db.get<ClaimRow>("SELECT process, epoch, renewed_at AS renewedAt FROM claims WHERE session_id = ?", sessionId);
}

/** Whether something has been owed for a whole lease with no sign of anyone working on it. */
export function isNeglected(db: Database, sessionId: string, owedSince: number | undefined): boolean {
  if (owedSince === undefined) return false;
  const now = Date.now();
  // Waiting as the server has asked is work too.
  if (now < (troubleOf(db, sessionId)?.notBefore ?? 0) + LEASE_MS) return false;
  return [owedSince, claimOf(db, sessionId)?.renewedAt ?? 0].every((time) => Math.abs(now - time) > LEASE_MS);
}

/** Returns the new claim's epoch, or null while another process is delivering. */
export function claim(db: Database, sessionId: string): number | null {
  return db.transaction(() => {
    const current = claimOf(db, sessionId);
    const owner = current?.process ? (JSON.parse(current.process) as Identity) : null;
    const isTaken = owner && !isSameProcess(owner, ownIdentity()) && poll(owner) !== "gone";
    if (isTaken && !isNeglected(db, sessionId, debtors(db).get(sessionId) ?? 0)) return null;
    const epoch = (current?.epoch ?? 0) + 1;
    db.run(
      "INSERT OR REPLACE INTO claims VALUES (?, ?, ?, ?)",
      sessionId,
      JSON.stringify(ownIdentity()),
      epoch,
      Date.now(),
    );
    return epoch;
  });
}

export function holdsClaim(db: Database, sessionId: string, epoch: number): boolean {
  return claimOf(db, sessionId)?.epoch === epoch;
}

export function renewClaim(db: Database, sessionId: string, epoch: number): void {
  db.run("UPDATE claims SET renewed_at = ? WHERE session_id = ? AND epoch = ?", Date.now(), sessionId, epoch);
}

export function releaseClaim(db: Database, sessionId: string, epoch: number): void {
  db.run("UPDATE claims SET process = NULL WHERE session_id = ? AND epoch = ?", sessionId, epoch);
}
