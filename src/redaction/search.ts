import type { Rule } from "./rule.ts";

/** Returns the index to go on from, which is `end` if there is nothing to skip. */
type Visit = (rule: Rule, start: number, end: number) => number;

const WINDOW = 16 * 1024;

/** Finds the needles of all rules in one pass, with one table look-up a character: several times faster than a regex. */
export class Search {
  private readonly slots = new Uint16Array(1 << 15);
  private readonly buckets: { needle: string; rule: Rule }[][] = [[]];
  /** Bytes are read much faster than a string's characters. Only low bytes are copied, so a hit is checked on the text. */
  private readonly window = Buffer.allocUnsafeSlow(WINDOW);

  constructor(rules: readonly Rule[]) {
    for (const rule of rules) {
      for (const needle of rule.needles) {
        const slot = Buffer.from(needle).reduce(roll, 0);
        this.slots[slot] ||= this.buckets.push([]) - 1;
        this.buckets[this.slots[slot]]?.push({ needle, rule });
      }
    }
  }

  run(text: string, visit: Visit): void {
    const { slots, window } = this;
    // Windows overlap by two characters, so that each run of three lies in one of them.
    for (let base = 0; base + 2 < text.length; ) {
      const length = window.write(text.slice(base, base + WINDOW), "latin1");
      let end = nextHit(window, slots, 3, length);
      while (end <= length) {
        const bucket = slots[hashBefore(window, end)] as number;
        end = this.visitBucket(bucket, text, base + end, visit) - base + 1;
        if (end <= length) end = nextHit(window, slots, end, length);
      }
      base += end - 3;
    }
  }

  private visitBucket(bucket: number, text: string, end: number, visit: Visit): number {
    for (const { needle, rule } of this.buckets[bucket] ?? []) {
      const next = endsAt(text, end, needle) ? visit(rule, end - needle.length, end) : end;
      if (next > end) return next;
    }
    return end;
  }
}

/** Three shifts push a byte out, so this hashes the last three, whatever their letter case. */
function roll(hash: number, byte: number): number {
  return ((hash << 5) ^ (byte | 0x20)) & 0x7fff;
}

function hashBefore(bytes: Uint8Array, end: number): number {
  return roll(roll(roll(0, bytes[end - 3] as number), bytes[end - 2] as number), bytes[end - 1] as number);
}

/** The first end of a possible needle from `end` on, or one more than `length`. */
function nextHit(bytes: Uint8Array, slots: Uint16Array, end: number, length: number): number {
  let hash = roll(roll(0, bytes[end - 3] as number), bytes[end - 2] as number);
  for (let index = end - 1; index < length; index++) {
    hash = roll(hash, bytes[index] as number);
    if (slots[hash] !== 0) return index + 1;
  }
  return length + 1;
}

function endsAt(text: string, end: number, needle: string): boolean {
  const start = end - needle.length;
  if (start < 0) return false;
  for (let index = 0; index < needle.length; index++) {
    if ((text.charCodeAt(start + index) | 0x20) !== (needle.charCodeAt(index) | 0x20)) return false;
  }
  return true;
}
