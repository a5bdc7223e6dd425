import type { Database } from "../base/database.ts";
import type { Log } from "../base/log.ts";
import { startRecovery } from "../process/background.ts";
import { isWatcher } from "../sessions/inspect/ownership.ts";
import type { Session } from "../sessions/model/record.ts";
import { isLive } from "../sessions/model/record.ts";
import { dropUnusedSideFolders } from "../sessions/store/managed.ts";
import { pendingOf } from "../sessions/store/outbox.ts";
import { unregisterWatcher } from "../sessions/store/ownership.ts";
import { pruneDelisted } from "../sessions/store/prune.ts";
import { getSession } from "../sessions/store/sessions.ts";
import { spooledFiles } from "../sessions/store/spool.ts";
import type { DeliveryLoop } from "./delivery-loop.ts";
import type { RunMonitor } from "./run-monitor.ts";

/** The promise is 10 s from seeing the agent die. The rest is for handing over and exiting on a busy machine. */
const CLOSING_BUDGET_MS = 8500;
/** A closing terminal or a shutdown signals the agent too, which takes a moment to die. */
const SIGNAL_GRACE_MS = 1000;

/** Its run is over; another watcher has its place; its state was deleted, and nothing is left to finish; or a signal told it to go. */
export type ExitReason = "ended" | "replaced" | "state_deleted" | "signalled";

/** Decides when a watcher leaves. The drain, the dispose and the end all fall within one budget. */
export class ExitPlan {
  reason: ExitReason | null = null;
  private deadline = 0;
  private signal: { at: number; graceMs: number } | null = null;

  noteSignal(signal: NodeJS.Signals): void {
    this.signal ??= { at: performance.now(), graceMs: signal === "SIGINT" ? 0 : SIGNAL_GRACE_MS };
  }

  get isNear(): boolean {
    return this.reason !== null || this.signal !== null;
  }

  get isOverBudget(): boolean {
    return performance.now() >= this.deadline;
  }

  /** Returns the reason once it is time to go. */
  due(monitor: RunMonitor, delivery: DeliveryLoop): ExitReason | null {
    const wasLeaving = this.reason !== null;
    const reason = this.reasonToLeave(monitor);
    this.reason = reason;
    if (reason === null) return null;
    if (!wasLeaving) {
      this.deadline = (this.signal?.at ?? performance.now()) + CLOSING_BUDGET_MS;
      delivery.hurry();
    }
    if (reason === "state_deleted" || this.isOverBudget) return reason;
    if (reason === "ended" && isLive(monitor.session)) return null;
    // A successor is waiting to own the session, so a replaced watcher does not try twice.
    return delivery.isDoneUntil(reason === "replaced" ? 0 : this.deadline) ? reason : null;
  }

  private reasonToLeave({ session, displaced, isAgentGone }: RunMonitor): ExitReason | null {
    if (displaced) return displaced;
    // A dead agent starts the clock even while the database will not take its end.
    if (!isLive(session) || (isAgentGone && !session.managed)) return "ended";
    return this.signal && performance.now() >= this.signal.at + this.signal.graceMs ? "signalled" : null;
  }
}

/** Unregisters this watcher, unless the record has changed since `seen`: whoever changed it was counting on this watcher. */
export function unregisterUnlessChanged(db: Database, seen: Session): boolean {
  return db.transaction(() => {
    if (!isWatcher(db, seen.id)) return true;
    if (getSession(db, seen.id)?.rev !== seen.rev) return false;
    unregisterWatcher(db, seen.id);
    return true;
  });
}

/** Leaves whatever is unfinished to recovery. A watcher that was told to go is not replaced on its own account. */
export function handOver(db: Database, seen: Session, reason: ExitReason, log: Log): void {
  if (!db.isInPlace()) return;
  // A launcher may have spooled a hook on this watcher's offer.
  if (spooledFiles().length > 0) startRecovery();
  if (reason === "replaced") return;
  const session = getSession(db, seen.id) ?? seen;
  const needsWatcher = reason === "ended" ? isLive(session) : session.run.end?.settled === false;
  // A summary that has just been queued is its generator's to post.
  if (needsWatcher || pendingOf(db, seen.id).some(({ event }) => event.kind !== "summary")) {
    log("What is still owed is left to recovery.");
    startRecovery();
  } else {
    pruneDelisted(db);
    dropUnusedSideFolders(db);
  }
}
