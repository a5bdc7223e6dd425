import { execFileSync } from "node:child_process";
import { join } from "node:path";
import fc from "fast-check";
import { expect } from "vitest";
import { linesOf, sizeOf } from "../../src/transcript/scan.ts";
import { MIB, record, records, test } from "./rig.ts";

test("a file's lines are given whole, wherever blocks end", ({ rig }) => {
  const padding = fc.oneof(fc.nat(9), fc.integer({ min: 65_510, max: 65_520 }), fc.constant(140_000));
  const line = fc.tuple(padding, fc.constantFrom("\n", "\r\n", "\n\n"));
  const property = fc.property(fc.array(line, { maxLength: 6 }), (lines) => {
    const texts = lines.map(([bytes], id) => record(id, bytes));
    rig.write(`\ufeff${texts.map((text, id) => text + lines[id][1]).join("")}`);
    expect([...linesOf(rig.path)]).toEqual(texts);
  });
  fc.assert(property, { seed: 4, numRuns: 100 });
});

test("an unterminated last line counts only if it is whole, and an oversize one never", ({ rig }) => {
  rig.write(`${record("big", 15 * MIB)}\n${records("a")}${record("b").slice(0, -1)}`);
  expect([...linesOf(rig.path)]).toEqual([record("a")]);
  rig.append("}");
  expect([...linesOf(rig.path)]).toEqual([record("a"), record("b")]);
});

test("offsets give no part of a line", ({ rig }) => {
  rig.write(records("a", "b", "c"));
  const two = records("b", "c").length;
  expect([...linesOf(rig.path, sizeOf(rig.path) - two)]).toEqual([record("b"), record("c")]);
  expect([...linesOf(rig.path, 0, sizeOf(rig.path) - two)]).toEqual([record("a")]);
  expect([...linesOf(rig.path, 0, sizeOf(rig.path) - two + 1)]).toEqual([record("a"), record("b")]);
});

test("a missing file, a folder and a FIFO hold nothing", ({ rig }) => {
  execFileSync("mkfifo", [join(rig.folder, "fifo")]);
  for (const path of [rig.path, rig.folder, join(rig.folder, "fifo")]) {
    expect([...linesOf(path), sizeOf(path)]).toEqual([0]);
  }
});
