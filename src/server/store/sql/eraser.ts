import { setTimeout as sleep } from "node:timers/promises";
import type { Log } from "../../../base/log.ts";
import { Chore } from "./chore.ts";
import type { Engine } from "./engine.ts";
import { isErasureOwed, nextDiscarded, noteErased, purgeStep } from "./purge.ts";

const POLL_MS = 5;
/** So that only one process deletes rows at a time. No session has this id. */
const LOCK = "-";

/** Deletes the rows of discarded sessions, and then their traces. What is left to do is stored, so it resumes. */
export class Eraser {
  private readonly chore: Chore;
  /** The next of the engine's steps. Any new deletion starts them again. */
  private step = 0;

  constructor(
    private readonly engine: Engine,
    log: Log,
  ) {
    this.chore = new Chore("Deleting", () => this.slice(), log);
    this.wake();
  }

  wake(): void {
    this.chore.schedule(0);
  }

  /** Resolves when nothing is left of the deleted sessions, or when `waitMs` is up. */
  async erased(waitMs: number): Promise<void> {
    const deadline = performance.now() + waitMs;
    this.wake();
    while (!this.chore.isStopped && performance.now() < deadline && (await isErasureOwed(this.engine)))
      await sleep(POLL_MS);
  }

  stop(): Promise<void> {
    return this.chore.stop();
  }

  private async slice(): Promise<boolean> {
    const { engine } = this;
    const session = await nextDiscarded(engine);
    if (session !== undefined) {
      this.step = 0;
      await engine.transaction([LOCK], (sql) => purgeStep(sql, session), "erasing");
      return true;
    }
    if (await engine.tidy()) return true;
    if (!(await isErasureOwed(engine))) return false;
    const next = engine.erasure[this.step];
    const progress = await next?.();
    if (!next)
      await engine.transaction([LOCK], async (sql) => (await nextDiscarded(sql)) ?? noteErased(sql), "erasing");
    else if (progress === "done") this.step++;
    else if (progress === "blocked") await sleep(100 * POLL_MS);
    return true;
  }
}
