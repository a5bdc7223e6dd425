import { setImmediate as nextTurn } from "node:timers/promises";
import { messageOf } from "../base/errors.ts";
import type { ServerParts } from "./parts.ts";

/** What the server does with nobody asking: it ends runs whose lease has run out, and writes summaries that did not come. */
export class Upkeep {
  private readonly stopping = new AbortController();
  private readonly running = new Map<string, Promise<void>>();
  private readonly lastFailures = new Map<string, string>();
  private readonly timer: NodeJS.Timeout;
  private nothingDueAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly parts: ServerParts) {
    // A summary can take a while, and leases do not wait for it.
    this.timer = setInterval(() => {
      this.run("Checking leases", async () => {
        await parts.leases.sweep();
        this.run("Writing a summary", () => this.writeSummaries());
      });
    }, parts.limits.sweepMs);
  }

  /** Whether it has found no summary to be due since then, by `performance.now`. A store that fails is not waited for. */
  isDoneSince(time: number): boolean {
    return this.nothingDueAt > time || this.lastFailures.size > 0;
  }

  async stop(): Promise<void> {
    clearInterval(this.timer);
    this.stopping.abort();
    await Promise.all(this.running.values());
    // The store is about to close, and a lease that misses these has the next start's grace.
    await this.parts.leases.flush().catch(() => {});
  }

  private async writeSummaries(): Promise<void> {
    const { store, now } = this.parts;
    const { signal } = this.stopping;
    for (;;) {
      const askedAt = performance.now();
      const dueAt = await store.nextSummaryDueAt();
      this.nothingDueAt = dueAt === null ? askedAt : Number.NEGATIVE_INFINITY;
      if (dueAt === null || dueAt > now()) return;
      await store.writeDueSummary(signal);
      await nextTurn(undefined, { signal });
    }
  }

  /** One of each at a time. A failure that repeats is logged once. */
  private run(name: string, work: () => Promise<void>): void {
    const { signal } = this.stopping;
    if (this.running.has(name) || signal.aborted) return;
    const done = work().then(
      () => void this.lastFailures.delete(name),
      (error: unknown) => {
        const message = `${name} failed, and will be tried again: ${messageOf(error)}`;
        if (!signal.aborted && message !== this.lastFailures.get(name)) this.parts.log(message);
        this.lastFailures.set(name, message);
      },
    );
    this.running.set(
      name,
      done.finally(() => this.running.delete(name)),
    );
  }
}
