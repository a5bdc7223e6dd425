// How long the server waits for a run's watcher and for its summary. All times are by the server's clock.

import type { SessionStart } from "../requests.ts";

export const DEFAULT_LEASE_MS = 24 * 3_600_000;
const MAX_LEASE_MS = 3650 * DEFAULT_LEASE_MS;
/** A client's first retries are 1.5 s apart at most, and its last ones a minute. */
const GRACE_MS = { least: 3000, most: 120_000 };
/** Leases are judged this long before they run out, so the process that has a link extends its lease before another ends it. */
export const JUDGE_AHEAD_MS = 2000;
const COARSE = { fromLeaseMs: 3_600_000, stepMs: 5000 };

/** How long after its own end a client has to send the summary. */
export const SUMMARY_WAIT_MS = 60_000;

export interface LeaseTerms {
  leaseMs: number;
  /** Its watcher has promised signs of life, so an open link is not enough. */
  isRenewed: boolean;
}

export interface Lease extends LeaseTerms {
  sessionId: string;
  openedAt: number;
  expiresAt: number;
  /** False once a later run has begun. */
  isLatest: boolean;
}

/** What one server process knows of its own hearing. */
export interface Hearing {
  /** Signs of life that were sent before this time have been recorded. */
  upTo: number;
  /** When it started, or came back from a time in which it could not hear. */
  since: number;
  /** The sessions that have an open link to it. */
  watched: { has(sessionId: string): boolean };
}

export function leaseTermsOf({ lease_seconds, renew_seconds }: SessionStart): LeaseTerms {
  return {
    leaseMs: lease_seconds ? Math.min(Math.ceil(lease_seconds * 1000), MAX_LEASE_MS) : DEFAULT_LEASE_MS,
    isRenewed: Boolean(renew_seconds),
  };
}

/** When a lease runs out, given what may have kept its watcher from being heard. It has if that is `upTo` or earlier. */
export function expiryOf(lease: Lease, { upTo, since, watched }: Hearing): number {
  const graceMs = Math.max(GRACE_MS.least, Math.min(lease.leaseMs, GRACE_MS.most));
  const isHeld = !lease.isRenewed && lease.isLatest && watched.has(lease.sessionId);
  return Math.max(
    lease.expiresAt,
    lease.openedAt <= since ? since + graceMs : 0,
    isHeld ? upTo + 2 * JUDGE_AHEAD_MS : 0,
  );
}

/** Under a long lease, a stream of small batches need not rewrite its run each time. */
export function isWorthNoting(leaseMs: number, sinceLastMs: number): boolean {
  return leaseMs < COARSE.fromLeaseMs || Math.abs(sinceLastMs) > COARSE.stepMs;
}
