import type { Database } from "../base/database.ts";
import { messageOf } from "../base/errors.ts";
import type { Log } from "../base/log.ts";
import { Backoff } from "../delivery/backoff.ts";
import { Courier } from "../delivery/courier.ts";
import { NotOwner } from "../delivery/ownership.ts";
import type { DeliveryServices } from "../delivery/services.ts";
import { GENERATOR_LOCK } from "../process/background.ts";
import { openLog } from "../redaction/masked-log.ts";
import { gatherEvidence } from "../sessions/inspect/evidence.ts";
import { isStalled, watcherOf } from "../sessions/inspect/ownership.ts";
import type { Session } from "../sessions/model/record.ts";
import { debtors } from "../sessions/store/outbox.ts";
import { unregisterWatcher } from "../sessions/store/ownership.ts";
import { apply, liveSessions } from "../sessions/store/sessions.ts";
import { nextSummaryJob } from "../sessions/store/summary-jobs.ts";
import { troubleOf } from "../sessions/store/troubles.ts";
import { ensureWatcher } from "../watcher/registration.ts";
import { Survey } from "../watcher/survey.ts";
import { isOverdue } from "./work.ts";

const MAX_AT_ONCE = 8;
/** A working watcher closes its run within one poll, and knows better when the agent died. */
const WATCHER_GRACE_MS = 1500;
/** A watcher or a generator that dies as it starts must not be started in a loop. */
const RESTART_EVERY_MS = 5000;
const STEP_MS = { soonest: 50, latest: 1000 };

interface Debt {
  backoff: Backoff;
  log: Log;
  isInFlight: boolean;
  hasFailed: boolean;
}

/** Does what dead or wedged watchers left undone. Each step is safe beside any number of watchers and recoveries. */
export class Recovery {
  readonly tally = { closed: 0, rewatched: 0, delivered: 0 };
  private readonly db: Database;
  private readonly services: DeliveryServices;
  private readonly signal: AbortSignal;
  private readonly onProgress: () => void;
  private readonly debts = new Map<string, Debt>();
  private readonly couriers = new Set<Courier>();
  private overdueSince = new Map<string, number>();
  private readonly restartedAt = new Map<string, number>();

  constructor(db: Database, services: DeliveryServices, signal: AbortSignal, onProgress: () => void) {
    this.db = db;
    this.services = services;
    this.signal = signal;
    this.onProgress = onProgress;
  }

  /** Deliveries go on in the background, so one hanging server holds up no other. */
  step(mayStart: (hasFailed: boolean) => boolean = () => true): void {
    const { db } = this;
    this.services.takeInSpool(db);
    for (const [id, since] of debtors(db)) this.replaceIfStalled(id, since);
    this.mendLiveSessions();
    this.startDeliveries(mayStart);
    const job = nextSummaryJob(db);
    if (job && this.mayRestart(GENERATOR_LOCK)) this.services.startGenerator(job.sessionId);
  }

  /** How long the next step can wait, if no delivery finishes before. */
  get restMs(): number {
    const waits = [...this.debts.values()].map(({ backoff }) => backoff.nextAt - performance.now());
    return Math.max(STEP_MS.soonest, Math.min(STEP_MS.latest, ...waits.filter((wait) => wait > -STEP_MS.latest)));
  }

  get isDelivering(): boolean {
    return this.couriers.size > 0;
  }

  get hasAnyFailed(): boolean {
    return [...this.debts.values()].some(({ hasFailed }) => hasFailed);
  }

  /** Whether nothing is left that has not been tried once. */
  get hasTriedAll(): boolean {
    return this.overdueSince.size === 0 && [...debtors(this.db).keys()].every((id) => this.debts.get(id)?.hasFailed);
  }

  /** Watchers and generators queue events at any moment, so a debt counts only if it has met trouble or is not new. */
  stuckSessions(newForMs: number): string[] {
    const isStuck = ([id, since]: [string, number]): boolean =>
      this.debts.get(id)?.hasFailed || troubleOf(this.db, id) !== null || Math.abs(Date.now() - since) >= newForMs;
    return [...debtors(this.db)].filter(isStuck).map(([id]) => id);
  }

  close(): void {
    for (const courier of this.couriers) courier.close();
  }

  /** It is not signalled. Should it wake, it finds that it has been replaced, and exits. */
  private replaceIfStalled(id: string, owedSince: number): void {
    if (!watcherOf(this.db, id) || !isStalled(this.db, id, owedSince)) return;
    openLog(id)("Recovery is replacing a watcher that has stopped working.");
    unregisterWatcher(this.db, id);
  }

  private mendLiveSessions(): void {
    const waiting = new Map<string, number>();
    for (const session of liveSessions(this.db)) {
      const isWatched = watcherOf(this.db, session.id) !== null;
      const since = this.overdueSince.get(session.id) ?? performance.now();
      if (!isOverdue(session)) {
        if (!isWatched) this.rewatch(session);
      } else if (isWatched && performance.now() - since < WATCHER_GRACE_MS) waiting.set(session.id, since);
      else this.finishRun(session);
    }
    this.overdueSince = waiting;
  }

  private mayRestart(what: string): boolean {
    const now = performance.now();
    for (const [key, at] of this.restartedAt) if (now - at >= RESTART_EVERY_MS) this.restartedAt.delete(key);
    if (this.restartedAt.has(what)) return false;
    this.restartedAt.set(what, now);
    return true;
  }

  private rewatch({ id }: Session): void {
    if (!this.mayRestart(id)) return;
    openLog(id)("Recovery is starting a watcher.");
    ensureWatcher(this.db, id);
    this.tally.rewatched++;
  }

  private finishRun(session: Session): void {
    const { db } = this;
    const { id, run } = session;
    const log = openLog(id);
    const closed = run.end
      ? session
      : apply(db, id, { type: "holders_gone", run: run.number, evidence: gatherEvidence(db, session, null) });
    if (closed?.run.number !== run.number || !closed.run.end) return;
    log(`Recovery closed run ${run.number}: ${closed.run.end.detail ?? closed.run.end.reason}.`);
    const survey = new Survey(db, log);
    try {
      survey.settle(closed);
    } finally {
      survey.close();
    }
    this.tally.closed++;
  }

  private startDeliveries(mayStart: (hasFailed: boolean) => boolean): void {
    const owing = debtors(this.db);
    for (const [id, debt] of this.debts) if (!owing.has(id) && !debt.isInFlight) this.debts.delete(id);
    const due = [...owing.keys()].map((id) => ({ id, debt: this.debtOf(id) }));
    // Longest waiting first, so that sessions of a hanging server cannot keep every place for themselves.
    for (const { id, debt } of due.sort((a, b) => a.debt.backoff.nextAt - b.debt.backoff.nextAt)) {
      if (this.couriers.size >= MAX_AT_ONCE || performance.now() < debt.backoff.nextAt) return;
      if (!debt.isInFlight && mayStart(debt.hasFailed) && !watcherOf(this.db, id)) void this.deliver(id, debt);
    }
  }

  private debtOf(id: string): Debt {
    const debt = this.debts.get(id) ?? {
      backoff: new Backoff(),
      log: openLog(id),
      isInFlight: false,
      hasFailed: false,
    };
    this.debts.set(id, debt);
    return debt;
  }

  private async deliver(id: string, debt: Debt): Promise<void> {
    const { db, services, signal } = this;
    const startedAt = performance.now();
    const courier = new Courier(db, id, { services, log: debt.log, signal });
    this.couriers.add(courier);
    debt.isInFlight = true;
    try {
      await courier.deliver();
      this.tally.delivered++;
    } catch (error) {
      if (!(error instanceof NotOwner)) debt.log(messageOf(error));
      debt.hasFailed ||= !(error instanceof NotOwner);
      debt.backoff.failed(error, startedAt);
    }
    courier.close();
    this.couriers.delete(courier);
    debt.isInFlight = false;
    this.onProgress();
  }
}
