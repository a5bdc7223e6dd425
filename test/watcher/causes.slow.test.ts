import { existsSync, mkdirSync, readFileSync, rmdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { attempt } from "../../src/base/errors.ts";
import { findOomCounter, oomKills } from "../../src/process/kills.ts";
import { Terminal } from "../agents/support/terminal.ts";
import { test } from "../supervisor/rig.ts";
import { Agent, prompt, reply } from "../support/agent.ts";
import { kill, type Sandbox } from "../support/sandbox.ts";
import { until } from "../support/until.ts";

/** A session in the middle of a turn, whose watcher has seen it alive. */
async function working(box: Sandbox, pid: number) {
  const agent = new Agent(box);
  agent.process = { ...agent.process, pid };
  agent.write(prompt("one"), reply("done"), prompt("two"));
  await agent.start();
  await agent.hook("UserPromptSubmit", { prompt: "two" });
  await agent.rowWhere((row) => row.lines_sent === 3);
  return agent;
}

test("a closed terminal is told from one that closed because its command was killed", async ({ lw: _, box }) => {
  const script = box.write(join(box.root, "agent"), 'echo "pid $$."; exec sleep 600');
  const end = async (isJob: boolean, how: "close" | "kill") => {
    const terminal = await Terminal.open(box, isJob ? ["bash", "--norc"] : ["sh", script]);
    if (isJob) await terminal.press(`sh ${script}`, "Enter");
    const agent = await working(box, Number(/pid (\d+)/.exec(await terminal.shows(/pid \d+\./))[1]));
    if (how === "close") await terminal.close();
    else kill(agent.pid);
    return agent.delivered();
  };
  const rows = await Promise.all([end(true, "close"), end(true, "kill"), end(false, "kill")]);
  expect(rows.map(({ end_cause }) => end_cause)).toEqual(["terminal_closed", null, null]);
  expect((await box.run(["show", rows[0].id])).stdout).toContain(
    "Died just now, in the middle of a turn: its terminal was closed.\n",
  );
  expect((await box.run(["ls"])).stdout).toContain("died mid-turn (terminal closed)");
});

test("restore leaves alone a terminal that was closed, and ls points to the rest", async ({ lw, box }) => {
  const listing = async () => (await box.run(["ls"])).stdout;
  await lw.ok("install", "--vendor", "claude");
  const [closed, live] = await Promise.all([lw.observed([]), lw.observed([])]);
  await Promise.all([closed.chat("hello"), live.chat("hello")]);
  await closed.terminal.close();
  await until(() => lw.record(closed.id).run.end?.settled);
  expect(await lw.row(closed.id)).toMatchObject({ end_reason: "other", end_cause: "terminal_closed", presumed: false });
  expect(await listing()).not.toContain("restore");
  await lw.reboot();

  expect(await listing()).toMatch(/interrupted 1 of these.*lastword restore/);
  const { stdout, stderr } = await box.run(["restore", "--dry-run"]);
  expect(stdout).toBe(`Would revive ${live.id} (hello) in ${box.project}\n`);
  expect(stderr).toContain(`Left alone: ${closed.id} (hello), because its terminal was closed`);
  expect(await lw.row(live.id)).toMatchObject({ state: "ended", end_cause: "reboot" });
  expect(lw.launches()).toHaveLength(2);
  expect(await box.json(["restore"])).toMatchObject([{ id: live.id, problem: null }]);
  expect([closed, live].map(({ id }) => lw.record(id).state)).toEqual(["ended", "running"]);
  expect(await listing()).not.toContain("restore");
});

test("a kill for lack of memory is the agent's cause only if it was the agent's", async ({ box, skip }) => {
  // Below our own cgroup, so that its limits still hold.
  const own = findOomCounter(process.pid);
  const cgroup = join(dirname(own ?? box.root), `lastword-test-${process.pid}`);
  if (own) attempt(() => mkdirSync(cgroup), null);
  try {
    const limit = ["memory.max", "memory.limit_in_bytes"].map((name) => join(cgroup, name)).find(existsSync);
    skip(!limit, "no memory cgroup can be made here");
    writeFileSync(limit, "16M");
    attempt(() => writeFileSync(join(cgroup, "memory.swap.max"), "0"), null);
    attempt(() => writeFileSync(join(cgroup, "memory.memsw.limit_in_bytes"), "16M"), null);
    const grow = "x=x; for a in 1 2 3; do for b in 1 2 3 4 5 6 7 8 9; do x=$x$x; done; done";
    const start = async (script: string) => {
      const { pid, child } = box.spawn("sh", ["-c", `read go; ${script}; read never`]);
      writeFileSync(join(cgroup, "cgroup.procs"), String(pid));
      return { agent: await working(box, pid), go: () => child.stdin.write("\n") };
    };
    const [victim, survivor] = await Promise.all([start(grow), start(`(${grow})`)]);

    victim.go();
    expect(await victim.agent.delivered()).toMatchObject({ end_cause: "out_of_memory" });
    survivor.go();
    await until(() => oomKills(findOomCounter(survivor.agent.pid)) === 2);
    // Once this line is sent and titled, its watcher has seen it outlive the kill.
    survivor.agent.write(
      JSON.stringify({ type: "custom-title", customTitle: "alive", sessionId: survivor.agent.uuid }),
    );
    await survivor.agent.rowWhere((row) => row.title === "alive" && row.lines_sent === 4);
    kill(survivor.agent.pid);
    expect(await survivor.agent.delivered()).toMatchObject({ end_cause: null });
  } finally {
    await box.killAll();
    if (existsSync(cgroup)) {
      await until(() => readFileSync(join(cgroup, "cgroup.procs"), "utf8") === "");
      rmdirSync(cgroup);
    }
  }
});
