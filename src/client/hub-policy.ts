import type { Log } from "../base/log.ts";

const MAX_BATCH_BYTES = 1024 * 1024;
/** No hub is so strict that it closes on less: that is a fault, not a limit. */
const MIN_BATCH_BYTES = 1024;
/** What looked like a limit may have been a restart, so it is forgotten after this long. */
const LESSON_MS = 10 * 60 * 1000;
const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 30_000;
const SHORT_LIVED_MS = 5000;
const MAX_SHORT_LIVED_LINKS = 3;

/** What one server's hub has shown that it can take, and when it is worth another try. It is never given up for good. */
export class HubPolicy {
  private readonly log: Log;
  private limit = { bytes: MAX_BATCH_BYTES, until: 0 };
  private refusesBatchesUntil = 0;
  private retryAt = 0;
  private failures = 0;
  private shortLivedLinks = 0;

  constructor(log: Log) {
    this.log = log;
  }

  get isWorthTrying(): boolean {
    return performance.now() >= this.retryAt;
  }

  /** Whether a pause is over that no attempt has followed yet. Asking uses the answer up. */
  takeDueRetry(): boolean {
    if (this.retryAt === 0 || !this.isWorthTrying) return false;
    this.retryAt = 0;
    return true;
  }

  get batchBytes(): number {
    return performance.now() < this.limit.until ? this.limit.bytes : MAX_BATCH_BYTES;
  }

  takes(bytes: number): boolean {
    return bytes <= this.batchBytes && performance.now() >= this.refusesBatchesUntil;
  }

  /** ASP.NET answers an oversize message by closing the connection, so the same batch would fail for ever. */
  closedOn(bytes: number): void {
    if (bytes < MIN_BATCH_BYTES) this.pause(false);
    else this.limit = { bytes: Math.floor(bytes / 2), until: performance.now() + LESSON_MS };
  }

  /** The link stays for `StopWatcher`. HTTP tells a bad line from a missing method, which a hub error does not. */
  refusedBatch(): void {
    this.refusesBatchesUntil = performance.now() + LESSON_MS;
  }

  /** A dropped link is replaced at once, unless the hub keeps dropping them as soon as they are up. */
  dropped(livedMs: number): void {
    if (livedMs >= SHORT_LIVED_MS) this.failures = this.shortLivedLinks = 0;
    else if (++this.shortLivedLinks > MAX_SHORT_LIVED_LINKS) this.pause(false);
  }

  stalled(): void {
    this.pause(true);
  }

  failedToConnect(timedOut: boolean, cause: string): void {
    if (this.failures === 0) this.log(`Cannot connect to the hub: ${cause}`);
    this.pause(timedOut);
  }

  /** HTTP failed too, so the hub was not at fault: it gets the first try when the server is back. */
  serverWasDown(): void {
    this.limit.until = 0;
    this.retryAt = 0;
    this.failures = 1;
  }

  private pause(isLong: boolean): void {
    const ms = isLong ? LONGEST_RETRY_MS : Math.min(FIRST_RETRY_MS * 2 ** this.failures, LONGEST_RETRY_MS);
    this.failures++;
    this.retryAt = performance.now() + ms;
  }
}
