/** Wakes one waiter. A ring with nobody waiting is kept for the next wait, so none is missed. */
export class Bell {
  private hasRung = false;
  private wakeWaiter: (() => void) | null = null;

  readonly ring = (): void => {
    this.hasRung = this.wakeWaiter === null;
    this.wakeWaiter?.();
  };

  /** Without `ms`, only a ring ends the wait. */
  wait(ms?: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        this.wakeWaiter = null;
        resolve();
      };
      const timer = ms === undefined || this.hasRung ? undefined : setTimeout(wake, ms);
      this.wakeWaiter = wake;
      if (this.hasRung) wake();
      this.hasRung = false;
    });
  }
}
