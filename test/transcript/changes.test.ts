import { appendFileSync, mkdirSync, renameSync, rmSync, utimesSync, watch, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setImmediate as turn } from "node:timers/promises";
import { expect, onTestFinished, vi } from "vitest";
import { ChangeWatch } from "../../src/transcript/changes.ts";
import { until } from "../support/until.ts";
import { test } from "./rig.ts";

vi.mock("node:fs", async (original) => {
  const fs = await original();
  return { ...fs, watch: vi.fn(fs.watch) };
});

function follow(path) {
  const onChange = vi.fn();
  const changes = new ChangeWatch(path, onChange);
  onTestFinished(() => changes.close());
  /** Lets the events of earlier steps pass, so that only this step can be what is reported. */
  const reportsByEvent = async (step) => {
    await turn();
    await turn();
    onChange.mockClear();
    step();
    await until(() => onChange.mock.calls.length > 0, `an event for ${step}`);
  };
  const reportsByPoll = (step) => {
    onChange.mockClear();
    step();
    changes.check();
    return onChange.mock.calls.length > 0;
  };
  return { changes, reportsByEvent, reportsByPoll };
}

test("events follow a file that appears late, moves, and is created again", async ({ rig }) => {
  const [path, moved] = [join(rig.folder, "a", "b", "t.jsonl"), join(rig.folder, "moved")];
  const { reportsByEvent } = follow(path);
  await reportsByEvent(() => {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, "1");
  });
  await reportsByEvent(() => appendFileSync(path, "2"));
  await reportsByEvent(() => renameSync(path, moved));
  await reportsByEvent(() => appendFileSync(moved, "3"));
  await reportsByEvent(() => writeFileSync(path, "4"));
  await reportsByEvent(() => rmSync(path));
  await reportsByEvent(() => writeFileSync(path, "5"));
  await reportsByEvent(() => appendFileSync(path, "6"));
});

test("events follow a new target", async ({ rig }) => {
  const { changes, reportsByEvent } = follow(rig.path);
  changes.retarget(join(rig.folder, "other"));
  await reportsByEvent(() => writeFileSync(join(rig.folder, "other"), "1"));
});

test("without file events the poll sees every change, whatever the mtime says", ({ rig }) => {
  watch.mockImplementation(() => {
    throw Object.assign(new Error("no watches left"), { code: "ENOSPC" });
  });
  onTestFinished(() => watch.mockReset());
  const { reportsByPoll } = follow(rig.path);
  const appendUnnoticed = () => {
    rig.append("1");
    utimesSync(rig.path, 1, 1);
  };
  expect(reportsByPoll(() => {})).toBe(false);
  expect(reportsByPoll(appendUnnoticed)).toBe(true);
  expect(reportsByPoll(appendUnnoticed)).toBe(true);
  expect(reportsByPoll(() => {})).toBe(false);
  reportsByPoll(() => renameSync(rig.path, join(rig.folder, "moved")));
  expect(reportsByPoll(() => appendFileSync(join(rig.folder, "moved"), "2"))).toBe(true);
});
