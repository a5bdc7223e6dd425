import { setImmediate as nextTurn } from "node:timers/promises";
import { messageOf } from "../../../base/errors.ts";
import type { Log } from "../../../base/log.ts";

const RETRY_MS = 5000;

/** Work in the background, in slices so short that a batch never waits long. `slice` resolves to whether it did anything. */
export class Chore {
  isStopped = false;
  private timer: NodeJS.Timeout | undefined;
  private running: Promise<void> | null = null;
  private isWanted = false;

  constructor(
    private readonly name: string,
    private readonly slice: () => Promise<boolean>,
    private readonly log: Log,
  ) {}

  schedule(delayMs: number): void {
    this.isWanted = true;
    if (this.timer || this.running || this.isStopped) return;
    this.timer = setTimeout(async () => {
      this.timer = undefined;
      let nextMs = 0;
      this.running = this.work().catch((error: unknown) => {
        this.log(`${this.name} failed, and will be tried again: ${messageOf(error)}`);
        [this.isWanted, nextMs] = [true, RETRY_MS];
      });
      await this.running;
      this.running = null;
      if (this.isWanted) this.schedule(nextMs);
    }, delayMs);
  }

  /** Cuts short the delay that it was scheduled with. */
  hurry(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.schedule(0);
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    clearTimeout(this.timer);
    await this.running;
  }

  private async work(): Promise<void> {
    do {
      await nextTurn();
      this.isWanted = false;
    } while (!this.isStopped && (await this.slice()));
  }
}
