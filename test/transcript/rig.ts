import { appendFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test as base } from "vitest";
import { Tailer } from "../../src/transcript/tailer.ts";

export const MIB = 1024 * 1024;
export const record = (id, padding = 0) => JSON.stringify({ id, text: "x".repeat(padding) });
export const records = (...ids) => ids.map((id) => `${record(id)}\n`).join("");
export const numbered = (first, ...ids) => ids.map((id, index) => [first + index, record(id)]);

/** A tailer on a scratch file, driven the way a watcher drives it. */
export class Rig {
  folder = mkdtempSync(join(tmpdir(), "lw-tail-"));
  path = join(this.folder, "сессия 1.jsonl");
  tailer = new Tailer(this.path, null);
  saved = null;
  gaps = new Map();

  write = (content) => writeFileSync(this.path, content);
  append = (content) => appendFileSync(this.path, content);

  read(limits = {}) {
    const chunk = this.tailer.read({ maxLines: 100, maxBytes: MIB, ...limits });
    if (chunk.rebased) this.saved = JSON.stringify(chunk.rebased);
    for (const gap of chunk.gaps) this.gaps.set(`${gap.cause} ${gap.number}`, gap.bytes);
    return chunk;
  }

  commit(chunk) {
    this.tailer.advance(chunk);
    this.saved = JSON.stringify(chunk.next);
  }

  /** Every line up to the end, as [number, text]. */
  drain(limits = {}) {
    const lines = [];
    for (let reads = 0; reads < 10_000; reads++) {
      const chunk = this.read(limits);
      lines.push(...chunk.lines.map(({ number, text }) => [number, text]));
      this.commit(chunk);
      if (chunk.atEnd) return lines;
    }
    throw new Error("The tailer never reached the end");
  }

  get count() {
    return JSON.parse(this.saved).count;
  }

  restart() {
    this.tailer.close();
    this.tailer = new Tailer(this.path, JSON.parse(this.saved));
  }

  dispose() {
    this.tailer.close();
    rmSync(this.folder, { recursive: true });
  }
}

export const test = base.extend<{ rig: Rig }>({
  rig: async ({ task: _ }, use) => {
    const rig = new Rig();
    await use(rig);
    rig.dispose();
  },
});
