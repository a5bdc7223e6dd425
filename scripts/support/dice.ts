import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

/** Seeded choices. Each actor has dice of its own, so a seed fixes its story however the others are scheduled. */
export class Dice {
  private rolls = 0;

  constructor(private readonly seed: string) {}

  private next(): Buffer {
    return createHash("sha256")
      .update(`${this.seed} ${this.rolls++}`)
      .digest();
  }

  /** From `least` to `most`, both included. */
  between(least: number, most: number): number {
    return least + (this.next().readUInt32BE() % (most - least + 1));
  }

  percent(chance: number): boolean {
    return this.between(1, 100) <= chance;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.between(0, items.length - 1)] as Item;
  }

  uuid(): string {
    return this.next()
      .toString("hex")
      .replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-4$3-8$4-$5");
  }

  pause(leastMs: number, mostMs: number): Promise<void> {
    return sleep(this.between(leastMs, mostMs));
  }
}
