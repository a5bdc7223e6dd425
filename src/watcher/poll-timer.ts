import { ExitCheck } from "../process/exit-check.ts";
import type { Holder } from "../sessions/model/record.ts";

/** Waking up is nearly all that an idle watcher costs. */
const TICK_MS = { busy: 200, calm: 250 };
/** While a session is calm, it is checked for changes about every second, and the loop turns about every five. */
const TICKS_PER_CHECK = 4;
const TICKS_PER_TURN = 20;

/**
 * A watcher's one timer. Each tick tests the agent's processes, and turns the watch loop only if there is cause to.
 * Code that runs this seldom runs cold, so what an idle watcher costs is how much of it each tick goes through.
 */
export class PollTimer {
  private readonly tick: () => void;
  private timer: NodeJS.Timeout;
  private isCalm = false;
  private holders: Holder[] = [];
  private exitChecks: ExitCheck[] = [];
  private ticksLeft = 0;

  constructor(turnLoop: () => void, hasChanged: () => boolean | undefined) {
    this.tick = () => {
      const isDue = --this.ticksLeft <= 0 || this.exitChecks.some(mayHaveExited);
      if (isDue || (this.ticksLeft % TICKS_PER_CHECK === 0 && hasChanged())) turnLoop();
    };
    this.timer = setInterval(this.tick, TICK_MS.busy);
  }

  /** Called after each turn. */
  schedule(holders: Holder[], isCalm: boolean): void {
    this.ticksLeft = isCalm ? TICKS_PER_TURN : 1;
    if (isCalm !== this.isCalm) {
      this.isCalm = isCalm;
      clearInterval(this.timer);
      this.timer = setInterval(this.tick, isCalm ? TICK_MS.calm : TICK_MS.busy);
    }
    if (holders === this.holders) return;
    for (const check of this.exitChecks) check.close();
    this.holders = holders;
    this.exitChecks = holders.map(({ process }) => new ExitCheck(process));
  }

  stop(): void {
    this.schedule([], false);
    clearInterval(this.timer);
  }
}

const mayHaveExited = (check: ExitCheck): boolean => check.mayHaveExited();
