import { execFileSync } from "node:child_process";
import { appendFileSync, copyFileSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { gapMarker } from "../../src/protocol/wire.ts";
import { MIB, numbered, record, records, test } from "./rig.ts";

describe("reading", () => {
  test("a file in a folder that appears late is read from byte 0", ({ rig }) => {
    const path = join(rig.folder, "late", "t.jsonl");
    rig.tailer.retarget(path);
    expect(rig.drain()).toEqual([]);
    mkdirSync(join(rig.folder, "late"));
    writeFileSync(path, records("a", "b"));
    expect(rig.drain()).toEqual(numbered(0, "a", "b"));
  });

  test("a chunk is read again until it is advanced, within the limits of each read", ({ rig }) => {
    rig.write(`${records("a", "b")}${record("big", 500)}\n${records("c")}`);
    expect(rig.read()).toMatchObject({ lines: { length: 4 }, atEnd: true });
    expect(rig.read({ maxLines: 1 })).toMatchObject({ lines: [{ number: 0 }], atEnd: false });
    const small = rig.read({ maxBytes: 100 });
    expect(small).toMatchObject({ lines: [{ number: 0 }, { number: 1 }], bytes: record("a").length * 2 });
    rig.commit(small);
    expect(rig.read({ maxBytes: 100 }).lines).toEqual([{ number: 2, text: record("big", 500) }]);
  });

  test("a BOM, CRLF and blank lines change only the numbers that blank lines use", ({ rig }) => {
    rig.write(`\ufeff${record("a")}\r\n\r\n  \n${record("b")}\r\n`);
    expect(rig.drain()).toEqual([...numbered(0, "a"), ...numbered(3, "b")]);
    expect(rig.count).toBe(2);
  });

  test("only LF ends a line, and odd lines go as they are in well-formed Unicode", ({ rig }) => {
    const odd = ['{"a":"x\ry\u2028z"}', record("a") + record("b"), '{"a":"\\ud83d"}', "not json"];
    rig.write(`${odd.join("\n")}\n`);
    rig.append(Buffer.from([0xff, 0xed, 0xa0, 0xbd, 0x41, 0x0a]));
    expect(rig.drain().map(([, text]) => text)).toEqual([...odd, `${"\ufffd".repeat(4)}A`]);
  });

  test("the record beside a run of NULs arrives", ({ rig }) => {
    const nuls = "\0".repeat(5000);
    rig.write(`${nuls}${record("a")}\n${record("b")}${nuls}\n{"cut${nuls}${record("c")}\n${nuls}\n`);
    rig.append(`${"\0".repeat(16 * MIB)}${records("d")}`);
    expect(rig.drain()).toEqual([...numbered(0, "a", "b", "c"), ...numbered(4, "d")]);
    expect([...rig.gaps.keys()]).toEqual(["torn 2", "torn 4"]);
  });

  test("a line cut inside a character is held until it is whole", ({ rig }) => {
    const bytes = Buffer.from(records("日本"));
    rig.write(bytes.subarray(0, 8));
    expect(rig.drain()).toEqual([]);
    rig.append(bytes.subarray(8));
    expect(rig.drain()).toEqual(numbered(0, "日本"));
  });

  test("15 MiB go whole, and one byte more is a marker and a gap", ({ rig }) => {
    const longest = record("a", 15 * MIB - record("a").length);
    rig.write(`${longest}\r\n${longest} \n${"y".repeat(40 * MIB)}\n${records("b")}`);
    const [whole, ...rest] = rig.drain();
    expect(whole[1] === longest).toBe(true);
    expect(rest).toEqual([
      [1, gapMarker("oversize", 15 * MIB + 1)],
      [2, gapMarker("oversize", 40 * MIB)],
      [3, record("b")],
    ]);
    expect([...rig.gaps.keys()]).toEqual(["oversize 1", "oversize 2"]);
    expect(rig.count).toBe(4);
  });

  test("one read does bounded work, and a long half-written line is searched once", ({ rig }) => {
    rig.write("y".repeat(40 * MIB));
    expect([rig.read().atEnd, rig.read().atEnd, rig.read().atEnd]).toEqual([false, false, true]);
    rig.append("y");
    expect(rig.read().atEnd).toBe(true);
  });

  test("`until` admits the lines that start before it", ({ rig }) => {
    rig.write(records("a", "b", "c"));
    expect(rig.drain({ until: records("a").length + 1, final: true })).toEqual(numbered(0, "a", "b"));
    expect(rig.gaps.size).toBe(0);
  });

  test.for([
    ["a folder", (path) => mkdirSync(path)],
    ["a FIFO", (path) => execFileSync("mkfifo", [path])],
    ["UTF-16", (path) => writeFileSync(path, `\ufeff${records("a")}`, "utf16le")],
  ])("%s is a failure that names it", ([cause, make], { rig }) => {
    make(rig.path);
    expect(() => rig.read()).toThrow(cause);
  });
});

describe("a writer that stops in mid-line", () => {
  const fragment = record("b").slice(0, 9);

  test.for([
    ["whole, then a newline", record("b"), `\n${records("c")}`, numbered(2, "c"), []],
    ["whole, then a record", record("b"), records("c"), numbered(2, "c"), []],
    ["torn, then a newline", fragment, `\n${records("c")}`, numbered(2, "c"), ["torn 1"]],
    ["torn, then a record", fragment, records("c"), numbered(1, "c"), ["torn 1"]],
    ["torn, then completed", fragment, `${record("b").slice(9)}\n`, numbered(1, "b"), ["torn 1"]],
  ])("%s", ([, left, appended, later, gaps], { rig }) => {
    rig.write(records("a") + left);
    const first = rig.drain({ final: true });
    expect(first).toEqual(left === fragment ? numbered(0, "a") : numbered(0, "a", "b"));
    rig.restart();
    rig.append(appended);
    expect(rig.drain()).toEqual(later);
    expect([...rig.gaps.keys()]).toEqual(gaps);
    rig.tailer.resumeAt(0);
    expect(rig.drain()).toEqual([...first, ...later]);
    expect(rig.count).toBe(first.length + later.length);
  });

  test.for([
    ["a record", records("c"), 1],
    ["a newline", `\n${records("c")}`, 2],
  ])(
    "a fragment is left out when the next writer has appended %s before the drain",
    ([, appended, number], { rig }) => {
      rig.write(records("a") + fragment + appended);
      expect(rig.drain({ final: true, until: records("a").length + 9 })).toEqual(numbered(0, "a"));
      expect(rig.drain()).toEqual(numbered(number, "c"));
      expect([...rig.gaps]).toEqual([["torn 1", 9]]);
    },
  );

  test("a last line that the server has is not sent again after a crash", ({ rig }) => {
    rig.write(records("a") + record("b"));
    rig.tailer.resumeAt(2);
    expect(rig.drain()).toEqual([]);
    rig.append(records("c"));
    expect(rig.drain()).toEqual(numbered(2, "c"));
  });
});

describe("resuming", () => {
  test("goes back and skips forward, counting each line once", ({ rig }) => {
    rig.write(records("a", "b", "c", "d"));
    rig.tailer.resumeAt(3);
    expect(rig.drain()).toEqual(numbered(3, "d"));
    rig.tailer.resumeAt(1);
    expect(rig.drain()).toEqual(numbered(1, "b", "c", "d"));
    expect(rig.count).toBe(4);
  });

  test("a chunk that was read before going back does not undo it", ({ rig }) => {
    rig.write(records("a", "b"));
    rig.commit(rig.read({ maxLines: 1 }));
    const overtaken = rig.read();
    rig.tailer.resumeAt(0);
    rig.tailer.advance(overtaken);
    expect(rig.drain()).toEqual(numbered(0, "a", "b"));
  });

  test("a file shorter than the server's copy is new content", ({ rig }) => {
    rig.write(records("a", "b"));
    rig.tailer.resumeAt(7);
    expect(rig.drain()).toEqual(numbered(7, "a", "b"));
  });
});

describe("rewrites and moves", () => {
  test.for([
    ["shorter", ["x"]],
    ["of the same length", ["a", "y"]],
    ["longer", ["x", "y", "z"]],
  ])("new content that is %s gets new numbers, also across a restart", ([, ids], { rig }) => {
    rig.write(records("a", "b"));
    rig.drain();
    rig.write(records(...ids));
    expect(rig.drain()).toEqual(numbered(2, ...ids));
    rig.restart();
    rig.write(records("p", "q"));
    expect(rig.drain()).toEqual(numbered(2 + ids.length, "p", "q"));
    expect(rig.gaps.size).toBe(0);
  });

  test("numbers of a chunk that was never advanced are not used again", ({ rig }) => {
    rig.write(records("a", "b"));
    rig.read();
    rig.write(records("x", "y", "z"));
    expect(rig.drain()).toEqual(numbered(2, "x", "y", "z"));
    expect([...rig.gaps]).toEqual([["rewritten 0", records("a", "b").length]]);
  });

  test("a crash after sending rewritten content does not number it twice", ({ rig }) => {
    rig.write(records("a"));
    rig.drain();
    rig.write(records("x", "y"));
    rig.read();
    rig.restart();
    rig.tailer.resumeAt(3);
    rig.append(records("z"));
    expect(rig.drain()).toEqual(numbered(3, "z"));
  });

  test("a deleted file's unread lines go before those of its successor", ({ rig }) => {
    rig.write(records("a"));
    rig.drain();
    rig.append(records("b") + record("c"));
    rmSync(rig.path);
    rig.write(records("x"));
    expect(rig.drain()).toEqual(numbered(1, "b", "c", "x"));
  });

  test("a replaced file's torn last line is one gap", ({ rig }) => {
    rig.write(`${records("a")}{"cut`);
    rig.drain();
    rmSync(rig.path);
    rig.write(records("x"));
    expect(rig.drain()).toEqual(numbered(1, "x"));
    expect([...rig.gaps]).toEqual([["torn 1", 5]]);
  });

  test("a moved file, and then a copy of it, just continue", ({ rig }) => {
    const [moved, copy] = [join(rig.folder, "moved"), join(rig.folder, "copy")];
    rig.write(records("a"));
    rig.drain();
    renameSync(rig.path, moved);
    appendFileSync(moved, records("b"));
    expect(rig.drain()).toEqual(numbered(1, "b"));
    appendFileSync(moved, records("c") + record("d").slice(0, 4));
    copyFileSync(moved, copy);
    appendFileSync(copy, `${record("d").slice(4)}\n`);
    rig.tailer.retarget(copy);
    expect(rig.drain()).toEqual(numbered(2, "c", "d"));
    expect(rig.gaps.size).toBe(0);
  });
});
