// A file size limit of 0 fails every write as a full disk does, and unlike one can be set and lifted without privileges.

import { describe } from "vitest";
import { openFilesOf } from "../../src/process/details.ts";
import { ours, prompt, quiet, reply, test } from "../support/agent.ts";
import { ENTRY, which } from "../support/sandbox.ts";
import { until } from "../support/until.ts";

const PRLIMIT = which("prlimit") ?? "prlimit";
const limit = (box, pid: number, bytes: number | "unlimited") =>
  box.spawn(PRLIMIT, [`--pid=${pid}`, `--fsize=${bytes}:`], { input: "" }).exited;
const runWithoutSpace = (box, args: string[], options = {}) =>
  box.spawn(PRLIMIT, ["--fsize=0:", process.execPath, ENTRY, ...args], { input: "", ...options }).exited;

/** A session with one line delivered, whose watcher can write no more. */
async function watchedUntilFull(agent, box) {
  const lines = agent.write(prompt("Add a retry"));
  const watcher = await agent.watch();
  await agent.rowWhere((row) => row.lines_sent === 1);
  await limit(box, watcher.pid, 0);
  return { lines, watcher };
}

describe.concurrent("on a full disk", { skip: !which("prlimit") && !process.env.CI }, () => {
  test("a hook is silent and exits 0, and a command names the cause", async ({ agent, box, expect }) => {
    await box.run(["ls"]);
    const hook = { input: agent.payload("SessionStart"), env: { CLAUDE_PID: `${agent.pid}` } };
    expect(await runWithoutSpace(box, ["hook", "--vendor", "claude"], hook)).toMatchObject({
      code: 0,
      stdout: "",
      stderr: "",
    });
    expect(await runWithoutSpace(box, ["watch", agent.id, agent.transcript])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/disk is full.*Free some space/),
    });
    expect(ours(box)).toEqual([]);
  });

  test("a watcher stays while its agent lives, and catches up once there is space", async ({
    agent,
    tap,
    box,
    expect,
  }) => {
    const { lines, watcher } = await watchedUntilFull(agent, box);
    lines.push(...agent.write(reply("No room to note this")));
    await until(() => watcher.output.stderr.includes("disk is full"));
    await limit(box, watcher.pid, "unlimited");
    await agent.die();
    expect((await watcher.exited).code).toBe(0);
    expect(await agent.delivered()).toMatchObject({ lines_sent: 2, gaps: 0 });
    expect([await tap.transcript(agent.id), tap.ends().length]).toEqual([lines, 1]);
  });

  test("a watcher leaves with its agent, and the end follows once there is space", async ({
    agent,
    tap,
    box,
    expect,
  }) => {
    const { lines, watcher } = await watchedUntilFull(agent, box);
    lines.push(...agent.write(reply("Last words")));
    await agent.die();
    expect((await watcher.exited).stderr).toContain("disk is full");
    expect(tap.ends()).toEqual([]);
    // Recovery has inherited the limit. It takes its lock just before it first tries the database.
    const { pid } = await until(() =>
      ours(box, /recover/).find(({ pid }) => openFilesOf(pid).some((path) => path.endsWith("locks/recovery"))),
    );
    await limit(box, pid, "unlimited");
    await until(() => tap.ends().length > 0);
    await quiet(box);
    expect([await tap.transcript(agent.id), tap.ends()]).toMatchObject([lines, [{ reason: "parent_exited" }]]);
  });
});
