import type { Database } from "../base/database.ts";
import { messageOf } from "../base/errors.ts";
import type { Log } from "../base/log.ts";
import { Backoff } from "../delivery/backoff.ts";
import { NotOwner } from "../delivery/ownership.ts";
import { Sender } from "../delivery/sender.ts";
import type { DeliveryServices } from "../delivery/services.ts";
import { isContainer } from "../process/container.ts";
import { forgetKilled } from "../process/presence.ts";
import { openLog } from "../redaction/masked-log.ts";
import { gatherEvidence } from "../sessions/inspect/evidence.ts";
import { isStalled, watcherOf } from "../sessions/inspect/ownership.ts";
import type { Session } from "../sessions/model/record.ts";
import { failureOf } from "../sessions/store/failures.ts";
import { owedSinceBySession } from "../sessions/store/outbox.ts";
import { unregisterWatcher } from "../sessions/store/ownership.ts";
import { apply, liveSessions } from "../sessions/store/sessions.ts";
import { nextSummaryJob } from "../sessions/store/summary-jobs.ts";
import { ensureWatcher } from "../watcher/registration.ts";
import { TranscriptScanner } from "../watcher/scanner.ts";
import { followIfPresumed, followPresumed } from "./presumed.ts";
import { canBeWatchedHere, isOverdue } from "./work.ts";

const MAX_AT_ONCE = 8;
/** A working watcher closes its run within one poll, and knows better when the agent died. */
const WATCHER_GRACE_MS = 1500;
/** A watcher or a generator that dies as it starts must not be started in a loop. */
const RESTART_EVERY_MS = 5000;
const GENERATOR_LOAD_MS = 1000;
const STEP_MS = { soonest: 50, latest: 1000 };

interface Retry {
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
  private readonly retries = new Map<string, Retry>();
  private readonly senders = new Set<Sender>();
  private overdueSince = new Map<string, number>();
  private readonly restartedAt = new Map<string, number>();
  private generatorDueAt = 0;

  constructor(db: Database, services: DeliveryServices, signal: AbortSignal, onProgress: () => void) {
    this.db = db;
    this.services = services;
    this.signal = signal;
    this.onProgress = onProgress;
    forgetKilled(liveSessions(db).flatMap(({ run }) => run.holders.map(({ process }) => process).filter(isContainer)));
  }

  /** Deliveries go on in the background, so one hanging server holds up no other. */
  step(mayStart: (hasFailed: boolean) => boolean = () => true): void {
    const { db } = this;
    this.services.takeInSpool(db);
    for (const [id, since] of owedSinceBySession(db)) this.replaceIfStalled(id, since);
    this.mendLiveSessions();
    followPresumed(db);
    this.startDeliveries(mayStart);
    this.startGeneratorIfDue();
  }

  /** How long the next step can wait, if no delivery finishes before. */
  get restMs(): number {
    const waits = [...this.retries.values()].map(({ backoff }) => backoff.nextAt - performance.now());
    return Math.max(STEP_MS.soonest, Math.min(STEP_MS.latest, ...waits.filter((wait) => wait > -STEP_MS.latest)));
  }

  get isDelivering(): boolean {
    return this.senders.size > 0;
  }

  get hasAnyFailed(): boolean {
    return [...this.retries.values()].some(({ hasFailed }) => hasFailed);
  }

  /** Whether nothing is left that has not been tried once. */
  get hasTriedAll(): boolean {
    return (
      this.overdueSince.size === 0 &&
      [...owedSinceBySession(this.db).keys()].every((id) => this.retries.get(id)?.hasFailed)
    );
  }

  /** Watchers and generators queue events at any moment, so what is owed counts only if it has failed or is not new. */
  stuckSessions(newForMs: number): string[] {
    const isStuck = ([id, since]: [string, number]): boolean =>
      this.retries.get(id)?.hasFailed || failureOf(this.db, id) !== null || Math.abs(Date.now() - since) >= newForMs;
    return [...owedSinceBySession(this.db)].filter(isStuck).map(([id]) => id);
  }

  close(): void {
    for (const sender of this.senders) sender.close();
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
        if (!isWatched && canBeWatchedHere(session)) this.rewatch(session);
      } else if (isWatched && performance.now() - since < WATCHER_GRACE_MS) waiting.set(session.id, since);
      else this.finishRun(session);
    }
    this.overdueSince = waiting;
  }

  /** A generator takes its lock only once it has loaded, so one for each of many ends would crowd out their delivery. */
  private startGeneratorIfDue(): void {
    const job = nextSummaryJob(this.db);
    if (!job || performance.now() < this.generatorDueAt || !this.mayRestart(`summary of ${job.sessionId}`)) return;
    this.generatorDueAt = performance.now() + GENERATOR_LOAD_MS;
    this.services.startGenerator(job.sessionId);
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
    followIfPresumed(db, closed);
    new TranscriptScanner(db, log).settle(closed);
    this.tally.closed++;
  }

  private startDeliveries(mayStart: (hasFailed: boolean) => boolean): void {
    const owing = owedSinceBySession(this.db);
    for (const [id, retry] of this.retries) if (!owing.has(id) && !retry.isInFlight) this.retries.delete(id);
    const due = [...owing.keys()].map((id) => ({ id, retry: this.retryOf(id) }));
    // Longest waiting first, so that sessions of a hanging server cannot keep every place for themselves.
    for (const { id, retry } of due.sort((a, b) => a.retry.backoff.nextAt - b.retry.backoff.nextAt)) {
      if (this.senders.size >= MAX_AT_ONCE || performance.now() < retry.backoff.nextAt) return;
      if (!retry.isInFlight && mayStart(retry.hasFailed) && !watcherOf(this.db, id)) void this.deliver(id, retry);
    }
  }

  private retryOf(id: string): Retry {
    const retry = this.retries.get(id) ?? {
      backoff: new Backoff(),
      log: openLog(id),
      isInFlight: false,
      hasFailed: false,
    };
    this.retries.set(id, retry);
    return retry;
  }

  private async deliver(id: string, retry: Retry): Promise<void> {
    const { db, signal } = this;
    const services = { ...this.services, startGenerator: () => this.startGeneratorIfDue() };
    const startedAt = performance.now();
    const sender = new Sender(db, id, { services, log: retry.log, signal });
    this.senders.add(sender);
    retry.isInFlight = true;
    try {
      await sender.deliver();
      this.tally.delivered++;
    } catch (error) {
      if (!(error instanceof NotOwner)) retry.log(messageOf(error));
      retry.hasFailed ||= !(error instanceof NotOwner);
      retry.backoff.failed(error, startedAt);
    }
    sender.close();
    this.senders.delete(sender);
    retry.isInFlight = false;
    this.onProgress();
  }
}
