import { Unavailable } from "../client/errors.ts";
import { NotOwner } from "./ownership.ts";

const FIRST_MS = 200;
const OWNERSHIP_RETRY_MS = 50;
/** The longest pause, by how long the trouble has lasted. A restarted server is noticed at once, a dead one is let be. */
const LONGEST_PAUSES: [lastedMs: number, pauseMs: number][] = [
  [10 * 60_000, 60_000],
  [30_000, 8000],
  [0, 1500],
];
const SLOW_MS = 10_000;

/** When to try again after failures. Times are `performance.now()`. */
export class Backoff {
  nextAt = 0;
  private failures = 0;
  private since = 0;

  /** The pause counts from the attempt's start, so one that hung until its deadline is followed at once. */
  failed(error: unknown, startedAt: number, random: number = Math.random()): void {
    if (error instanceof NotOwner) {
      this.nextAt = performance.now() + OWNERSHIP_RETRY_MS;
      return;
    }
    if (this.failures === 0) this.since = startedAt;
    const longest = LONGEST_PAUSES.find(([lasted]) => startedAt - this.since >= lasted)?.[1] ?? 0;
    const usual = Math.min(FIRST_MS * 2 ** this.failures++, longest);
    const { kind = "down", notBefore = null } = error instanceof Unavailable ? error : {};
    const pause = (kind === "down" ? usual : Math.max(longest, SLOW_MS)) * (0.7 + 0.3 * random);
    this.nextAt = Math.max(startedAt + pause, notBefore === null ? 0 : performance.now() + notBefore - Date.now());
  }

  reset(): void {
    this.nextAt = 0;
    this.failures = 0;
  }
}
