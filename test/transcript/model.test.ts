import { readFileSync, renameSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Rig } from "./rig.ts";

const limits = fc.record({ maxLines: fc.integer({ min: 1, max: 6 }), maxBytes: fc.constantFrom(1, 90, 1_000_000) });
const shape = fc.record({
  padding: fc.oneof({ weight: 12, arbitrary: fc.nat(20) }, fc.constantFrom(43_680, 90_000)),
  ending: fc.constantFrom("\n", "\n", "\r\n", "\n\n"),
});
const act = (kind, fields = {}) => fc.record({ kind: fc.constant(kind), ...fields });
const action = fc.oneof(
  { weight: 5, arbitrary: act("append", { shapes: fc.array(shape, { maxLength: 4 }), heldBack: fc.nat(30) }) },
  { weight: 6, arbitrary: act("send", { limits, fate: fc.constantFrom("acked", "acked", "lost", "unacked") }) },
  act("restart"),
  act("serverForgets", { lines: fc.nat(4) }),
  act("writerDies", { resumesWith: fc.constantFrom("", "\n") }),
  act("rewrite", { shapes: fc.array(shape, { maxLength: 5 }), inPlace: fc.boolean() }),
  act("replaceWithCopy"),
);

/** A writer, and a server that drops any line at or below its highest number. */
class World {
  rig = new Rig();
  server = [];
  /** The records of the file's present content that have been written in full, and the bytes still to be written. */
  written = [];
  unwritten = Buffer.alloc(0);
  /** What each number has ever been used for. */
  meanings = new Map();
  serial = 0;

  constructor() {
    this.rig.write("");
  }

  get wanted() {
    return (this.server.at(-1)?.number ?? -1) + 1;
  }

  compose(shapes) {
    const texts = shapes.map(({ padding }) => JSON.stringify({ id: this.serial++, text: "語".repeat(padding) }));
    this.written.push(...texts);
    return Buffer.from(texts.map((text, index) => text + shapes[index].ending).join(""));
  }

  append({ shapes, heldBack }) {
    const bytes = Buffer.concat([this.unwritten, this.compose(shapes)]);
    const cut = Math.max(0, bytes.length - heldBack);
    this.rig.append(bytes.subarray(0, cut));
    this.unwritten = bytes.subarray(cut);
  }

  send({ limits, fate }) {
    const chunk = this.rig.read(limits);
    expect(chunk.lines.length).toBeLessThanOrEqual(limits.maxLines);
    if (chunk.lines.length > 1) expect(chunk.bytes).toBeLessThanOrEqual(limits.maxBytes);
    for (const { number, text } of chunk.lines) {
      const { id } = JSON.parse(text);
      expect(this.meanings.get(number) ?? id, `line ${number}`).toBe(id);
      this.meanings.set(number, id);
      if (fate !== "lost" && number >= this.wanted) this.server.push({ number, text });
    }
    if (fate === "acked") this.rig.commit(chunk);
    return chunk.atEnd;
  }

  drain(more = {}) {
    for (let reads = 0; !this.send({ limits: { maxLines: 3, maxBytes: 1e6, ...more }, fate: "acked" }); reads++) {
      expect(reads).toBeLessThan(1000);
    }
  }

  restart() {
    // A number that neither the server nor the checkpoint knows of is free again.
    for (const number of this.meanings.keys()) if (number >= this.wanted) this.meanings.delete(number);
    this.rig.restart();
    this.rig.tailer.resumeAt(this.wanted);
  }

  serverForgets({ lines }) {
    this.server.length = Math.max(0, this.server.length - lines);
    this.rig.tailer.resumeAt(this.wanted);
  }

  writerDies({ resumesWith }) {
    const content = readFileSync(this.rig.path, "utf8");
    this.written = this.written.filter((text) => content.includes(text));
    this.unwritten = Buffer.from(resumesWith);
    this.drain({ final: true });
  }

  rewrite({ shapes, inPlace }) {
    this.written = [];
    this.unwritten = Buffer.alloc(0);
    if (inPlace) this.rig.write(this.compose(shapes));
    else this.replace(this.compose(shapes));
  }

  replaceWithCopy() {
    this.replace(readFileSync(this.rig.path));
  }

  replace(content) {
    writeFileSync(`${this.rig.path}.new`, content);
    renameSync(`${this.rig.path}.new`, this.rig.path);
  }
}

test("every record arrives once and in order, and no number ever means two records", () => {
  const property = fc.property(fc.array(action, { maxLength: 40, size: "max" }), (actions) => {
    const world = new World();
    try {
      for (const step of actions) world[step.kind](step);
      world.append({ shapes: [], heldBack: 0 });
      world.drain();
      const idOf = (text) => JSON.parse(text).id;
      const received = world.server.map(({ text }) => idOf(text));
      expect(received).toEqual([...new Set(received)].sort((a, b) => a - b));
      // Content that was rewritten may not have arrived in full, but the present content must have.
      expect(received.slice(received.length - world.written.length)).toEqual(world.written.map(idOf));
      expect(world.written.every((text) => world.server.some((line) => line.text === text))).toBe(true);
    } finally {
      world.rig.dispose();
    }
  });
  fc.assert(property, { seed: 4, numRuns: 300 });
});
