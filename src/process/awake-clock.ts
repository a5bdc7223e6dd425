/** A longer step between two readings means that the machine slept, or that this process was stopped. */
const LONGEST_STEP_MS = 7000;

/** Counts the time that this process has been running for. It must be read more often than `LONGEST_STEP_MS`. */
export class AwakeClock {
  private readonly source: () => number;
  private last: number;
  private total = 0;

  constructor(source: () => number = () => performance.now()) {
    this.source = source;
    this.last = source();
  }

  read(): number {
    const now = this.source();
    this.total += Math.min(Math.max(now - this.last, 0), LONGEST_STEP_MS);
    this.last = now;
    return this.total;
  }
}
