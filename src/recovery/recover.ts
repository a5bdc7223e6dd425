import type { Database } from "../base/database.ts";
import { faultOf, isBusy } from "../base/database-errors.ts";
import { messageOf } from "../base/errors.ts";
import { type Lock, tryLock } from "../base/lock.ts";
import { Wakeup } from "../base/wakeup.ts";
import type { DeliveryServices } from "../delivery/services.ts";
import { RECOVERY_LOCK } from "../process/background.ts";
import { openLog } from "../redaction/masked-log.ts";
import { owedSinceBySession } from "../sessions/store/outbox.ts";
import { openState } from "../sessions/store/state-db.ts";
import { Recovery } from "./recovery.ts";
import { hasWorkForRecovery } from "./work.ts";

const LONGEST_WAIT_MS = 24 * 60 * 60 * 1000;
/** How long a single pass waits for other processes that are delivering, or holding the database. */
const PATIENCE_MS = 4000;
/** Others hold the lock for an instant to see whether it is free. */
const LOCK_WAIT_MS = 200;
const REOPEN_EVERY_MS = 500;

/** `once` tries everything one time, `wait` goes on until nothing is owed, `background` until nothing needs recovery. */
export type RecoveryMode = "once" | "wait" | "background";

export interface Recovered {
  db: Database;
  tally: Recovery["tally"];
  /** The sessions whose delivery has not worked. */
  owing: string[];
}

/** Null if another background recovery is at work already. */
export async function recover(mode: RecoveryMode, services: DeliveryServices): Promise<Recovered | null> {
  let lock: Lock | null = mode === "once" ? null : tryLock(RECOVERY_LOCK, LOCK_WAIT_MS);
  if (mode === "background" && !lock) return null;
  const startedAt = performance.now();
  const isPatient = (): boolean => performance.now() - startedAt < (mode === "once" ? PATIENCE_MS : LONGEST_WAIT_MS);
  const log = openLog("recovery");
  const wakeup = new Wakeup();
  const stop = new AbortController();
  let recovered: { db: Database; recovery: Recovery } | undefined;

  const isFinished = (db: Database, recovery: Recovery): boolean => {
    if (recovery.isDelivering) return mode !== "once" && !isPatient();
    if (!isPatient()) return true;
    if (mode === "once") return recovery.hasTriedAll;
    if (hasWorkForRecovery(db) || (mode === "wait" && owedSinceBySession(db).size > 0)) return false;
    // Whoever found the lock taken has counted on us, so look once more after letting go of it.
    lock?.release();
    lock = hasWorkForRecovery(db) ? tryLock(RECOVERY_LOCK, LOCK_WAIT_MS) : null;
    return lock === null;
  };

  try {
    for (;;) {
      try {
        const db = recovered?.db ?? openState(1000);
        recovered ??= { db, recovery: new Recovery(db, services, stop.signal, wakeup.notify) };
        const { recovery } = recovered;
        // A single pass tries nothing twice, and does not sit through one timeout after another.
        const mayStartOnce = (hasFailed: boolean): boolean => !hasFailed && (isPatient() || !recovery.hasAnyFailed);
        if (db.isInPlace()) recovery.step(mode === "once" ? mayStartOnce : undefined);
        if (!db.isInPlace() || isFinished(db, recovery))
          return { db, tally: recovery.tally, owing: recovery.stuckSessions(PATIENCE_MS) };
      } catch (error) {
        // With nobody to tell, a full disk is waited out too. A database that will not open for another cause is not.
        const mayPass =
          isBusy(error) || (mode === "background" && (recovered !== undefined || faultOf(error) === "full"));
        if (!mayPass || !isPatient()) throw error;
        log(messageOf(error));
      }
      await wakeup.wait(recovered?.recovery.restMs ?? REOPEN_EVERY_MS);
    }
  } finally {
    stop.abort();
    recovered?.recovery.close();
    lock?.release();
  }
}
