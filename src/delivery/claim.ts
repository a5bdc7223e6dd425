import { setTimeout as sleep } from "node:timers/promises";
import { type Database, isBusy } from "../base/database.ts";
import { claim, holdsClaim, RENEW_EVERY_MS, releaseClaim, renewClaim } from "../sessions/store/claims.ts";
import { pendingOf } from "../sessions/store/outbox.ts";

const COMMIT_TRIES = 20;
const COMMIT_PAUSE_MS = 25;

/** Another process has the claim on this session's delivery. */
export class NotOurs extends Error {
  constructor() {
    super("Another process is delivering this session.");
  }
}

/** This process's claim on one session's delivery. */
export class Claim {
  private readonly db: Database;
  private readonly sessionId: string;
  private epoch: number | null = null;
  private renewal: NodeJS.Timeout | null = null;
  private isWorking = false;

  constructor(db: Database, sessionId: string) {
    this.db = db;
    this.sessionId = sessionId;
  }

  get isHeld(): boolean {
    return this.epoch !== null && holdsClaim(this.db, this.sessionId, this.epoch);
  }

  take(mayTake: () => boolean): void {
    this.epoch = this.db.transaction(() => (mayTake() ? claim(this.db, this.sessionId) : null));
    this.check();
  }

  check(): void {
    if (!this.isHeld) throw new NotOurs();
  }

  /** Renews the lease during `work`, and afterwards for as long as something is still owed. */
  async renewDuring<Result>(work: () => Promise<Result>): Promise<Result> {
    this.isWorking = true;
    this.renewal ??= setInterval(() => this.renew(), RENEW_EVERY_MS).unref();
    try {
      return await work();
    } finally {
      this.isWorking = false;
    }
  }

  /** Records what the server has acknowledged. A busy database is waited for, because giving up means sending twice. */
  async commit(work: () => void, signal: AbortSignal): Promise<void> {
    for (let tries = 1; ; tries++) {
      try {
        this.db.transaction(() => {
          this.check();
          work();
        });
        return;
      } catch (error) {
        if (!isBusy(error) || tries === COMMIT_TRIES) throw error;
        await sleep(COMMIT_PAUSE_MS, undefined, { signal });
      }
    }
  }

  release(): void {
    this.stopRenewing();
    const { epoch } = this;
    this.epoch = null;
    try {
      if (epoch !== null) releaseClaim(this.db, this.sessionId, epoch);
    } catch {
      // It lapses with its lease, or with this process.
    }
  }

  private renew(): void {
    try {
      const isOwed = this.isWorking || pendingOf(this.db, this.sessionId).length > 0;
      if (isOwed && this.epoch !== null) renewClaim(this.db, this.sessionId, this.epoch);
      else this.stopRenewing();
    } catch {
      // A lease outlasts several missed renewals.
    }
  }

  private stopRenewing(): void {
    if (this.renewal) clearInterval(this.renewal);
    this.renewal = null;
  }
}
