import { setImmediate as nextTurn } from "node:timers/promises";
import type { Store } from "./store/store.ts";
import type { Watchers } from "./watchers.ts";

/** Sweeps this far apart mean that the server was frozen, or that its machine slept or had its clock set. */
const JUMP_MS = 2000;

/** Records what links show of life, and ends the runs that have shown none for their lease. */
export class Leases {
  private heard = new Map<string, number>();
  private hearingSince: number;
  /** Null after a sweep that failed: a store that took no writes took no renewals either. */
  private sweptAt: number | null;

  constructor(
    private readonly store: Store,
    private readonly watchers: Watchers,
    private readonly now: () => number,
  ) {
    this.hearingSince = now();
    this.sweptAt = this.hearingSince;
  }

  /** Kept until the next sweep, so that any number of pings costs one write. */
  hear(sessionId: string): void {
    this.heard.set(sessionId, this.now());
  }

  async flush(): Promise<void> {
    const { heard } = this;
    if (heard.size === 0) return;
    this.heard = new Map();
    await this.store.recordHeard(heard);
  }

  /** It judges by the time of the last sweep, because what was sent since may still wait in a socket. */
  async sweep(): Promise<void> {
    const now = this.now();
    const last = this.sweptAt;
    const upTo = last !== null && Math.abs(now - last) <= JUMP_MS ? last : now;
    if (upTo !== last) this.hearingSince = now;
    this.sweptAt = null;
    await this.flush();
    while (await this.store.endLapsedRuns({ upTo, since: this.hearingSince, watched: this.watchers })) await nextTurn();
    this.sweptAt = now;
  }
}
