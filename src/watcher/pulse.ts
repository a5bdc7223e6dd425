import { Tripwire } from "../process/tripwire.ts";
import type { Holder } from "../sessions/model/record.ts";

const BEAT_MS = 200;
/** While a session is calm, it gets a glance about every second and a whole turn of the loop about every five. */
const BEATS_PER_GLANCE = 5;
const BEATS_PER_TURN = 25;

/**
 * A watcher's one timer. Each beat tests the agent's processes, and turns the watch loop only if there is cause to.
 * Code that runs this seldom runs cold, so what an idle watcher costs is how much of it each beat goes through.
 */
export class Pulse {
  private readonly timer: NodeJS.Timeout;
  private holders: Holder[] = [];
  private tripwires: Tripwire[] = [];
  private beatsLeft = 0;

  /** `glance` says whether anything has changed. */
  constructor(turnLoop: () => void, glance: () => boolean | undefined) {
    this.timer = setInterval(() => {
      const isDue = --this.beatsLeft <= 0 || this.tripwires.some(isTripped);
      if (isDue || (this.beatsLeft % BEATS_PER_GLANCE === 0 && glance())) turnLoop();
    }, BEAT_MS);
  }

  /** Called after each turn. */
  rest(holders: Holder[], isCalm: boolean): void {
    this.beatsLeft = isCalm ? BEATS_PER_TURN : 1;
    if (holders === this.holders) return;
    for (const tripwire of this.tripwires) tripwire.close();
    this.holders = holders;
    this.tripwires = holders.map(({ process }) => new Tripwire(process));
  }

  stop(): void {
    clearInterval(this.timer);
    this.rest([], false);
  }
}

const isTripped = (tripwire: Tripwire): boolean => tripwire.isTripped();
