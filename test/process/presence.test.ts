import { expect, vi } from "vitest";
import { tryLock } from "../../src/base/lock.ts";
import { hasLeftLock, isAnyPresentIn } from "../../src/process/presence.ts";
import { test } from "../support/test.ts";

test("a killed process is not taken for present because another is looking at its lock", ({ box }) => {
  vi.stubEnv("LASTWORD_HOME", box.state);
  const process = { pid: 8, start: "1", host: "h", boot: "b", namespace: "n" };
  const own = tryLock("process.bn.8.1", 0, "EXCLUSIVE");
  expect([isAnyPresentIn(process), hasLeftLock(process)]).toEqual([true, false]);
  own.release();
  const looking = tryLock("process.bn.8.1");
  expect([isAnyPresentIn(process), hasLeftLock(process)]).toEqual([false, true]);
  looking.release();
  vi.unstubAllEnvs();
});
