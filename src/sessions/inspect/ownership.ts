import type { Database } from "../../base/database.ts";
import { isUnheardOf } from "../../process/elsewhere.ts";
import type { Identity } from "../../process/identity.ts";
import { isSameProcess } from "../../process/identity.ts";
import { currentRealm, ownIdentity } from "../../process/probe.ts";
import { failureOf } from "../store/failures.ts";
import { owedSinceBySession } from "../store/outbox.ts";
import type { Registration } from "../store/ownership.ts";
import { isRegistered, ownerOf, registrationOf } from "../store/ownership.ts";
import { hasExited } from "./containers.ts";

/**
 * How long an owner may go without renewing. It must renew only while something is owed, so an idle watcher writes
 * nothing. A clock jump can make it look stalled early, which is safe: the epoch shuts it out.
 */
export const STALLED_AFTER_MS = 12_000;

/** Replacing a watcher is safe, so one elsewhere counts only while something shows that it lives. */
function counts(watcher: Identity): boolean {
  return !hasExited(watcher) && !isUnheardOf(watcher, currentRealm());
}

export function liveRegistration(db: Database, sessionId: string): Registration | null {
  const registration = registrationOf(db, sessionId);
  return registration && counts(registration.process) ? registration : null;
}

/** The live watcher, or the live process that is starting one. */
export function watcherOf(db: Database, sessionId: string): Identity | null {
  return liveRegistration(db, sessionId)?.process ?? null;
}

/** Whether this process is the session's watcher. */
export function isWatcher(db: Database, sessionId: string): boolean {
  return isRegistered(db, sessionId, ownIdentity());
}

/** Whether something has been owed for too long with no sign of anyone working on it. */
export function isStalled(db: Database, sessionId: string, owedSince: number): boolean {
  const now = Date.now();
  // Waiting as the server has asked is work too.
  if (now < (failureOf(db, sessionId)?.notBefore ?? 0) + STALLED_AFTER_MS) return false;
  return [owedSince, ownerOf(db, sessionId)?.renewedAt ?? 0].every((time) => Math.abs(now - time) > STALLED_AFTER_MS);
}

/** Whether another process owns the session, lives and has not stalled. */
export function hasOtherOwner(db: Database, sessionId: string): boolean {
  const owner = ownerOf(db, sessionId)?.process;
  if (!owner || isSameProcess(owner, ownIdentity()) || hasExited(owner)) return false;
  return !isStalled(db, sessionId, owedSinceBySession(db).get(sessionId) ?? 0);
}
