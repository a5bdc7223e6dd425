import { describe } from "vitest";
import { ALREADY_GONE } from "../../src/process/identity.ts";
import { identify } from "../../src/process/probe.ts";
import { endGroup } from "../../src/supervisor/group.ts";
import { kill } from "../support/sandbox.ts";
import { until } from "../support/until.ts";
import { test } from "./rig.ts";
import { isAlive } from "./sessions.ts";

describe.concurrent("on the macOS path", () => {
  test("a session hibernates, wakes, crashes and stops", async ({ lw, expect }) => {
    const { id, pid } = await lw.chat("a");
    await lw.ok("hibernate", "a");
    expect(isAlive(pid)).toBe(false);
    await lw.say("a", "again");
    kill((await lw.row("a")).pid);
    await lw.reaches("a", "crashed");
    await lw.onServer(id, "ended");
    await lw.ok("restart", "a");
    await lw.ok("stop", "a");
    expect(lw.launches().map(({ pid, overlaps }) => isAlive(pid) || overlaps)).toEqual([false, false, false]);
  });

  test("a Codex whose hooks are not trusted is found, and answers once", async ({ lw, expect }) => {
    await lw.ok("install", "--vendor", "codex");
    lw.set("untrusted");
    await lw.chat("a", "codex");
    expect(lw.said("a", "prompt")).toEqual(["hello a"]);
  });

  test("a Codex whose conversation cannot be found is not asked twice", async ({ lw, expect }) => {
    await lw.ok("install", "--vendor", "codex");
    lw.set("untrusted");
    lw.set("closes-transcript");
    await lw.ok("run", "--detach", "--name", "a", "--prompt", "hello", "codex");
    await until(() => lw.record("a").managed?.inbox.length === 0 || lw.record("a").managed?.inbox[0].typed?.pastes > 1);
    expect(lw.record("a")).toMatchObject({ transcriptPath: null, managed: { inbox: [] } });
    expect((await lw.tmux("capture-pane", "-p")).filter((line) => line === "> hello")).toHaveLength(1);
  });

  test.for([
    ["our launch", { LASTWORD_LAUNCH: "key:1:2" }, true],
    ["another launch", { LASTWORD_LAUNCH: "other:1:2" }, false],
    ["no launch", {}, false],
    ["nothing that can be read", { HOME: undefined }, false],
  ])("a group with no leader and the mark of %s", async ([, env, isEnded], { box, expect }) => {
    const start = `const { pid } = require("child_process").spawn("sh", ["-c", "sleep 600 >/dev/null & echo $!"],
      { detached: true, stdio: ["ignore", 1, "ignore"] }); console.error(pid)`;
    const { stdout, stderr } = await box.spawn("node", ["-e", start], { env }).exited;
    const [member, leader] = [Number(stdout), Number(stderr)];
    const wrapper = { ...identify(leader), start: ALREADY_GONE };
    expect(await endGroup({ key: "key", launch: { pane: { wrapper } } }, "SIGKILL", 30_000)).toBe(true);
    expect(isAlive(member)).toBe(!isEnded);
  });
});
