import { expect } from "vitest";
import { judge } from "../../src/process/identity.ts";
import { parseProcStat } from "../../src/process/linux.ts";
import { parsePs } from "../../src/process/mac.ts";
import { identify, lineage, probe, processTable } from "../../src/process/probe.ts";
import { parseCim } from "../../src/process/windows.ts";
import { kill } from "../support/sandbox.ts";
import { test } from "../support/test.ts";
import { until } from "../support/until.ts";

const here = { host: "h", boot: "b", namespace: "n" };
const identity = { ...here, pid: 7, start: "100" };
const row = { pid: 7, parentPid: 1, groupId: 7, name: "agent", start: "100", zombie: false };

test.for([
  ["the same process", identity, row, "alive"],
  ["no such PID", identity, "absent", "gone"],
  ["a zombie", identity, { ...row, zombie: true }, "gone"],
  ["a recycled PID", identity, { ...row, start: "200" }, "gone"],
  ["an earlier boot", { ...identity, boot: "a" }, row, "gone"],
  ["a lookup that was not permitted", identity, "unknown", "unknown"],
  ["another PID namespace", { ...identity, namespace: "m" }, "absent", "unknown"],
  ["another host", { ...identity, host: "g", boot: "a" }, "absent", "unknown"],
])("judges %s", ([, subject, found, verdict]) => {
  expect(judge(subject, here, () => found)).toBe(verdict);
});

test("a real process is alive, then gone, and stays gone if identified after its death", async ({ box }) => {
  const sleeper = box.spawn("sleep", ["600"]);
  const before = identify(sleeper.pid);
  expect(probe(before)).toBe("alive");
  expect([...lineage(sleeper.pid)].slice(0, 2).map(({ pid }) => pid)).toEqual([sleeper.pid, process.pid]);
  kill(sleeper.pid);
  await sleeper.exited;
  expect(probe(before)).toBe("gone");
  expect(judge(identify(sleeper.pid), before, () => ({ ...row, pid: sleeper.pid }))).toBe("gone");
});

test("a real zombie is gone", async ({ box }) => {
  const parent = box.spawn("sh", ["-c", "sleep 600 & echo $!; exec sleep 600"]);
  const pid = Number(await until(() => parent.output.stdout));
  await until(() => processTable.lookup(parent.pid).name === "sleep");
  const child = identify(pid);
  kill(pid);
  await until(() => processTable.lookup(pid).zombie);
  expect(probe(child)).toBe("gone");
});

test("parses a Linux stat line whose name holds brackets and spaces", () => {
  const text = "42 (a) S (b c) S 1 40 40 0 -1 4194304 1 0 0 0 0 0 0 0 20 0 7 0 108050 1000 10\n";
  expect(parseProcStat(text)).toEqual({
    pid: 42,
    parentPid: 1,
    groupId: 40,
    name: "a) S (b c",
    start: "108050",
    zombie: false,
  });
  expect(parseProcStat("")).toBeNull();
});

test("parses macOS and Windows listings", () => {
  expect(
    parsePs("My App 2           501     1   501 ttys003  S+   Fri Jan  2 08:06:56 2026     /My App 2 -x\n"),
  ).toEqual([
    {
      pid: 501,
      parentPid: 1,
      groupId: 501,
      name: "My App 2",
      start: "Fri Jan  2 08:06:56 2026",
      zombie: false,
      hasTerminal: true,
      command: "/My App 2 -x",
    },
  ]);
  expect(parseCim("812 4 134117520160000000 codex.exe\r\n")).toEqual([
    { pid: 812, parentPid: 4, groupId: 0, name: "codex", start: "134117520160000000", zombie: false },
  ]);
});
