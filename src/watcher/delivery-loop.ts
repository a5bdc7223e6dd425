import { setTimeout as sleep } from "node:timers/promises";
import { Wakeup } from "../base/wakeup.ts";
import { within } from "../client/deadline.ts";
import { Backoff } from "../delivery/backoff.ts";
import type { Sender } from "../delivery/sender.ts";

const SIGN_OFF_MS = 600;

/** Runs a sender beside the watch loop, so that no server can delay the agent's poll. It never gives up by itself. */
export class DeliveryLoop {
  private readonly stopping = new AbortController();
  private readonly sender: Sender;
  private readonly onAttemptOver: () => void;
  private readonly wakeup = new Wakeup();
  private readonly backoff = new Backoff();
  private pause = new AbortController();
  private isWanted = false;
  private isDelivering = false;
  private isHurried = false;

  constructor(createSender: (signal: AbortSignal) => Sender, onAttemptOver: () => void) {
    this.sender = createSender(this.stopping.signal);
    this.onAttemptOver = onAttemptOver;
    void this.run();
  }

  /** There may be something new to send. */
  wake(): void {
    this.isWanted = true;
    this.wakeup.notify();
  }

  get isLinked(): boolean {
    return this.sender.isLinked;
  }

  reconnectIfDue(): void {
    if (this.sender.takeDueReconnect()) this.wake();
  }

  /** Cuts a pause short, because time is running out. A server's `Retry-After` still holds: the sender checks it. */
  hurry(): void {
    this.isHurried = true;
    this.backoff.reset();
    this.pause.abort();
    this.wake();
  }

  /** Whether the loop will send nothing more before `time`, because all is sent or its next try is later. */
  isDoneUntil(time: number): boolean {
    return !this.isDelivering && !this.isHurried && (!this.isWanted || this.backoff.nextAt > time);
  }

  /** Disposes of the links, politely if nothing is in flight, and gives up ownership. */
  async stop(): Promise<void> {
    const isAtRest = !this.isDelivering && !this.isWanted;
    this.isDelivering = true;
    if (isAtRest) await within(SIGN_OFF_MS, null, this.sender.signOff()).catch(() => {});
    this.stopping.abort();
    this.sender.close();
  }

  private async run(): Promise<void> {
    while (!this.stopping.signal.aborted) {
      if (!this.isWanted || this.isDelivering) await this.wakeup.wait();
      else if (!(await this.attempt())) await this.waitOutBackoff();
    }
  }

  private async attempt(): Promise<boolean> {
    const startedAt = performance.now();
    this.isWanted = false;
    this.isHurried = false;
    this.isDelivering = true;
    try {
      await this.sender.deliver();
      this.backoff.reset();
      return true;
    } catch (error) {
      this.isWanted = true;
      this.backoff.failed(error, startedAt);
      return false;
    } finally {
      this.isDelivering = false;
      this.onAttemptOver();
    }
  }

  private async waitOutBackoff(): Promise<void> {
    this.pause = new AbortController();
    const ms = this.isHurried ? 0 : this.backoff.nextAt - performance.now();
    await sleep(Math.max(ms, 1), undefined, { signal: this.pause.signal, ref: false }).catch(() => {});
  }
}
