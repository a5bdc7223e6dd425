/** Wakes one waiter. A notice that comes with nobody waiting is kept for the next wait, so none is missed. */
export class Wakeup {
  private isNotified = false;
  private wakeWaiter: (() => void) | null = null;

  readonly notify = (): void => {
    this.isNotified = this.wakeWaiter === null;
    this.wakeWaiter?.();
  };

  /** Without `ms`, only `notify` ends the wait. */
  wait(ms?: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        this.wakeWaiter = null;
        resolve();
      };
      const timer = ms === undefined || this.isNotified ? undefined : setTimeout(wake, ms);
      this.wakeWaiter = wake;
      if (this.isNotified) wake();
      this.isNotified = false;
    });
  }
}
