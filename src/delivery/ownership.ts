import { setTimeout as sleep } from "node:timers/promises";
import type { Database } from "../base/database.ts";
import { isBusy } from "../base/database-errors.ts";
import { holdPresence } from "../process/presence.ts";
import { ownIdentity } from "../process/probe.ts";
import { hasOtherOwner } from "../sessions/inspect/ownership.ts";
import { pendingOf } from "../sessions/store/outbox.ts";
import { isOwnersEpoch, releaseOwner, renewOwner, setOwner } from "../sessions/store/ownership.ts";

const RENEW_EVERY_MS = 3000;
const COMMIT_TRIES = 20;
const COMMIT_PAUSE_MS = 25;

/** Another process owns the session. */
export class NotOwner extends Error {
  constructor() {
    super("Another process is delivering this session.");
  }
}

/** This process's ownership of one session. Only the owner sends, and it checks before each send and each commit. */
export class Ownership {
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
    return this.epoch !== null && isOwnersEpoch(this.db, this.sessionId, this.epoch);
  }

  /** Returns whether this process is the owner now. `mayTake` is asked in the same transaction. */
  tryTake(mayTake: () => boolean): boolean {
    const { db, sessionId } = this;
    holdPresence(ownIdentity());
    this.epoch = db.transaction(() =>
      mayTake() && !hasOtherOwner(db, sessionId) ? setOwner(db, sessionId, ownIdentity()) : null,
    );
    return this.epoch !== null;
  }

  check(): void {
    if (!this.isHeld) throw new NotOwner();
  }

  /** Renews during `work`, and afterwards for as long as something is still owed. */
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
      if (epoch !== null) releaseOwner(this.db, this.sessionId, epoch);
    } catch {
      // It lapses when it is not renewed, or with this process.
    }
  }

  private renew(): void {
    try {
      const isOwed = this.isWorking || pendingOf(this.db, this.sessionId).length > 0;
      if (isOwed && this.epoch !== null) renewOwner(this.db, this.sessionId, this.epoch);
      else this.stopRenewing();
    } catch {
      // Ownership outlasts several missed renewals.
    }
  }

  private stopRenewing(): void {
    if (this.renewal) clearInterval(this.renewal);
    this.renewal = null;
  }
}
