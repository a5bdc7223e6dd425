import type { Database } from "../base/database.ts";
import { attempt, mayPass, messageOf } from "../base/errors.ts";
import type { Log } from "../base/log.ts";
import type { DeliveryServices } from "../delivery/services.ts";
import { DELETED } from "../protocol/wire.ts";
import { transcriptSize } from "../sessions/inspect/evidence.ts";
import { mirrorRun } from "../sessions/inspect/mirror.ts";
import { isWatcher } from "../sessions/inspect/ownership.ts";
import { hasNoLiveHolder } from "../sessions/model/holders.ts";
import type { Session } from "../sessions/model/record.ts";
import { noteDeleted } from "../sessions/store/deleted.ts";
import { apply, refreshSession } from "../sessions/store/sessions.ts";
import { DeathSigns } from "./death-signs.ts";
import { decide } from "./decide.ts";
import { DescendantTracker } from "./descendant-tracker.ts";
import { LiveStatusTracker } from "./live-status.ts";
import { type Displaced, goOnWithoutHome } from "./lost-home.ts";
import { Observer } from "./observer.ts";
import { Offers } from "./offers.ts";
import { TranscriptScanner } from "./scanner.ts";
import { TranscriptWatches } from "./transcript-watches.ts";

const SLOW_POLL_MS = 900;
/** New lines are sent first, and read together a little later. */
const READ_AFTER_MS = 50;

export interface MonitorServices extends Pick<DeliveryServices, "takeInSpool"> {
  startRecoveryIfNeeded(db: Database): void;
}

export interface Wakers {
  /** Turns the watch loop at once. */
  loop(): void;
  /** There may be something new to send. */
  delivery(): void;
  /** What made delivery fail has changed, so it need not wait. */
  retry(): void;
}

/** Keeps a session's record true to its agent and its transcript. It never touches the network. */
export class RunMonitor {
  session: Session;
  /** The last run that was this watcher's. */
  lastRun: number;
  isAgentGone = false;
  displaced: Displaced | null = null;
  readonly live: LiveStatusTracker;

  private readonly db: Database;
  private readonly services: MonitorServices;
  private readonly log: Log;
  private readonly wake: Wakers;
  private readonly observer: Observer;
  private readonly descendants: DescendantTracker;
  private readonly scanner: TranscriptScanner;
  private readonly transcripts = new TranscriptWatches(() => this.noteChange());
  private readonly deathSigns = new DeathSigns();
  private readonly offers: Offers;
  private isSpoolDue = false;
  private followedRev = -1;
  private isScanDue = true;
  private isRefreshDue = true;
  private slowPollAt = 0;
  private readTimer: NodeJS.Timeout | null = null;
  private stopRequest: { run: number; reason: string } | null = null;

  constructor(db: Database, services: MonitorServices, session: Session, log: Log, wake: Wakers) {
    this.session = session;
    this.lastRun = session.run.number;
    this.db = db;
    this.services = services;
    this.log = log;
    this.wake = wake;
    this.observer = new Observer(db);
    this.descendants = new DescendantTracker(db, this);
    this.scanner = new TranscriptScanner(db, log);
    this.live = new LiveStatusTracker(db, wake.delivery);
    this.offers = new Offers(db, () => {
      this.isSpoolDue = true;
      wake.loop();
    });
  }

  /** Observe, decide, act. If the database fails half-way, the next turn simply does it again. */
  turn(): void {
    if (!this.displaced && !attempt(() => this.db.isInPlace(), true)) this.doWithoutHome();
    if (this.isSpoolDue && !this.displaced) this.takeInSpool(() => true);
    this.follow(refreshSession(this.db, this.session));
    if (performance.now() >= this.slowPollAt) this.slowPoll();
    if (this.displaced) return;

    const seen = this.observer.observe(this.session);
    this.isAgentGone = hasNoLiveHolder(this.session.run, seen.evidence);
    try {
      const { id, run } = this.session;
      for (const noted of this.deathSigns.look(this.session, seen.evidence.gone))
        this.follow(apply(this.db, id, { type: "holder_noted", run: run.number, ...noted }));
      if (this.isScanDue) this.scan();
    } catch (error) {
      // The scan stays due. A transcript that cannot be read for now must not hide a death.
      if (!mayPass(error)) throw error;
      this.log(messageOf(error));
    }
    if (this.stopRequest) this.obeyServer(this.stopRequest);
    // An end hook that found the database busy came before the death, and the first cause wins.
    if (this.isAgentGone && !this.session.run.end) this.takeInSpool(mayPass);

    const decision = decide(this.session, seen);
    if (decision === "settle") this.follow(this.scanner.settle(this.session));
    else if (decision === "add_late_lines") this.addLateLines();
    else if (decision) this.follow(apply(this.db, this.session.id, decision));
  }

  /** Whether nothing is under way that the next turn must follow up at once. */
  get isCalm(): boolean {
    const { managed, run } = this.session;
    const isDue = this.isScanDue || this.isSpoolDue || this.stopRequest !== null;
    return !managed && !run.end && !run.subagents.some(({ stop }) => stop) && !isDue;
  }

  /** Between turns: whether the transcript or the record has changed, or a shared daemon may have let the session go. */
  hasChanged(): boolean {
    this.transcripts.check();
    this.deathSigns.countKills();
    const isInDaemon = this.session.run.holders.some(({ sessionLock }) => sessionLock);
    return (
      this.isRefreshDue || isInDaemon || this.live.isUnsettled || refreshSession(this.db, this.session) !== this.session
    );
  }

  /** The server has sent `StopWatcher`. */
  requestStop(run: number, reason: string): void {
    if (reason === DELETED) attempt(() => noteDeleted(this.db, this.session.id), undefined);
    this.stopRequest = { run, reason: /^[\w .-]{1,80}$/.test(reason) ? reason : "other" };
    this.wake.loop();
  }

  /** For `restore`, which cannot tell a shutdown from the user's quitting by every agent's end hook. */
  noteTermination(): void {
    this.follow(apply(this.db, this.session.id, { type: "watcher_terminated", run: this.lastRun, at: Date.now() }));
  }

  close(): void {
    this.offers.withdraw();
    this.transcripts.close();
    this.descendants.close();
    if (this.readTimer) clearTimeout(this.readTimer);
  }

  /** Like a hook's own process, it then looks for work that nobody is doing, such as starting a watcher. */
  private takeInSpool(mayWait: (error: unknown) => boolean): void {
    try {
      const hasHookCome = this.services.takeInSpool(this.db).length > 0 || this.isSpoolDue;
      this.isSpoolDue = false;
      if (hasHookCome) this.services.startRecoveryIfNeeded(this.db);
    } catch (error) {
      // A spool that cannot be taken in for now must not hide a death.
      if (!mayWait(error)) throw error;
      this.log(messageOf(error));
    }
  }

  private addLateLines(): void {
    const { id, run, transcriptPath } = this.session;
    this.follow(
      apply(this.db, id, { type: "late_lines", run: run.number, transcriptSize: transcriptSize(transcriptPath) }),
    );
  }

  private doWithoutHome(): void {
    const wasInMemory = this.db.isInMemory;
    this.offers.withdraw();
    this.displaced = goOnWithoutHome(this.db, this.session);
    if (wasInMemory || this.displaced) return;
    this.log("state.db was deleted or moved, so this run is finished from memory.");
    this.wake.retry();
  }

  private scan(): void {
    this.follow(this.scanner.update(this.session));
    this.isScanDue = this.scanner.isBehind;
    if (this.isScanDue) return void setImmediate(this.wake.loop);
    this.descendants.noteResults();
    if (!this.isAgentGone) this.follow(this.live.update(this.session));
  }

  private follow(session: Session | null): void {
    if (!session || session.rev === this.followedRev) return;
    const { end, number } = session.run;
    if (isWatcher(this.db, session.id)) this.lastRun = number;
    else this.displaced ??= "replaced";
    if (end && !this.session.run.end) this.log(`Run ${number} ended: ${end.detail ?? end.reason}.`);
    this.session = session;
    this.followedRev = session.rev;
    this.transcripts.follow(session);
    if (!this.displaced && this.db.isInPlace()) this.offers.follow(session);
    this.noteChange();
    this.wake.delivery();
    this.wake.loop();
  }

  private noteChange(): void {
    this.isScanDue = true;
    this.isRefreshDue = true;
    this.observer.noteChange();
    this.live.noteChange();
    this.descendants.noteChange();
    if (this.session.run.announced) this.wake.delivery();
    else this.wake.loop();
    this.readTimer ??= setTimeout(() => {
      this.readTimer = null;
      this.wake.loop();
    }, READ_AFTER_MS);
  }

  private slowPoll(): void {
    this.slowPollAt = performance.now() + SLOW_POLL_MS;
    if (!isWatcher(this.db, this.session.id)) this.displaced ??= "replaced";
    if (this.displaced) return;
    mirrorRun(this.session, false, this.log);
    this.transcripts.check();
    this.descendants.lookIfDue();
    this.isScanDue ||= this.live.isUnsettled;
    if (!this.isRefreshDue) return;
    this.isRefreshDue = false;
    this.follow(this.scanner.refreshPathAndTitle(this.session));
  }

  private obeyServer({ run, reason }: { run: number; reason: string }): void {
    this.follow(
      apply(this.db, this.session.id, { type: "ended", run, ending: { at: Date.now(), cause: "server", reason } }),
    );
    this.stopRequest = null;
  }
}
