import { randomUUID } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DatabaseSync } from "@photostructure/sqlite";
import { describe, expect } from "vitest";
import { newConversation, StandInAgent, wireId } from "../../scripts/support/agent.ts";
import { recorded } from "../hooks/on-record.ts";
import { test as managedTest } from "../supervisor/rig.ts";
import { Agent, prompt, quiet, reply, test, watchers } from "../support/agent.ts";
import { contained, firstProcessOf, killContainer, NO_CONTAINERS, startContainer } from "../support/container.ts";
import { ENTRY, kill } from "../support/sandbox.ts";
import { until } from "../support/until.ts";

const HOOK = `node '${ENTRY}' hook --vendor claude`;
const LINES = [prompt("Fix the build"), reply("It is fixed.")];

/** An agent that has taken one turn. Unless `env` says otherwise, it shares the sandbox's home. */
async function working(box, env = {}, wrap = contained, uuid = randomUUID()) {
  const conversation = newConversation(box, uuid);
  const agent = new StandInAgent(box, conversation, HOOK, { wrap, env });
  await agent.hook("SessionStart", { source: "startup" });
  for (const line of LINES) await agent.order("line", line);
  return Object.assign(agent, { id: wireId(uuid), uuid, transcript: conversation.transcript });
}

const ownHome = (box) => ({ LASTWORD_HOME: join(box.root, "container-home") });
const arrived = (tap, id) => until(async () => (await tap.transcript(id)).length === LINES.length);
const detail = async (tap, id) => (await fetch(`${tap.upstream}/api/sessions/${id}`)).json();
const ended = (tap, id) => until(async () => [await detail(tap, id)].find((s) => s.status === "ended" && s.summary));
const inSibling = (box, ...args) => startContainer(box, ["node", ENTRY, ...args], { input: "" }).exited;

describe.skipIf(NO_CONTAINERS)("an agent that is its container's first process", () => {
  test("has its own reason and every line on the server when it quits", async ({ box, tap }) => {
    const agent = await working(box, ownHome(box));
    await arrived(tap, agent.id);
    await agent.order("line", reply("Bye."));
    await agent.hook("SessionEnd", { reason: "prompt_input_exit" });
    await agent.end(null);

    expect(await detail(tap, agent.id)).toMatchObject({ end_reason: "prompt_input_exit", presumed: false, lines: 3 });
    expect(tap.starts()).toMatchObject([{ lease_seconds: 60 }]);
  });

  test("is let go in time by a server that hangs", async ({ box, tap }) => {
    tap.onHttp = ({ name }) => name.includes("session-end");
    const agent = await working(box, ownHome(box));
    expect(await agent.hook("SessionEnd", { reason: "other" })).toBe(0);
    expect(tap.ends()).toEqual([]);
  });

  test("is presumed ended, and summarised, when the container is killed with its home", async ({ box, tap }) => {
    const agent = await working(box, { ...ownHome(box), LASTWORD_LEASE: "2" });
    await arrived(tap, agent.id);
    await killContainer(agent.process);

    const session = await ended(tap, agent.id);
    expect(session).toMatchObject({ end_reason: "other", end_detail: "watcher_lost", presumed: true });
    expect(session.summary).toContain("Asked: Fix the build");
  });
});

describe.skipIf(NO_CONTAINERS)("a container that shares the home", () => {
  test("is never given this machine's PIDs, and is closed from here once it is killed", async ({ box, tap }) => {
    const agent = await working(box);
    await arrived(tap, agent.id);
    const running = { state: "running", pid: null, watcher_pid: null, memory_bytes: null };
    expect(await box.json(["ls"])).toMatchObject([running]);

    // Its watcher alone is no proof.
    kill(watchers(box)[0].pid);
    await until(() => watchers(box).length === 0);
    await box.run(["recover"]);
    expect(await box.json(["ls"])).toMatchObject([running]);

    await agent.order("line", reply("Unsent."));
    await killContainer(agent.process);
    await box.run(["recover"]);
    expect(await ended(tap, agent.id)).toMatchObject({
      end_reason: "parent_exited",
      end_cause: "container_stopped",
      lines: 3,
    });
    expect(await box.json(["ls"])).toMatchObject([{ state: "ended", end_cause: "container_stopped" }]);
  });

  test("counts for a sibling while its watcher lives, and then until the lease runs out", async ({ box, tap }) => {
    const agent = await working(box, { LASTWORD_LEASE: "1" });
    // It is started first, or it would be given the other's namespace number and know that one to be over.
    const sibling = startContainer(box, [
      "sh",
      "-c",
      `while read -r _; do node '${ENTRY}' recover --wait; echo done; done`,
    ]);
    const recover = (times: number) => {
      sibling.child.stdin.write("\n");
      return until(() => sibling.output.stdout.split("done").length > times);
    };
    await until(() => tap.passed(/hooks\/lease/).length > 5);
    await recover(1);
    expect(await box.json(["ls"])).toMatchObject([{ state: "running" }]);

    await killContainer(agent.process);
    await recover(2);
    expect(tap.ends()).toMatchObject([{ reason: "other", end_detail: "watcher_lost" }]);
    expect(await box.json(["ls"])).toMatchObject([{ state: "ended", end_cause: null }]);
  });

  test("outlasts its watcher while it writes, and loses no line to an end that was presumed too soon", async ({
    box,
    tap,
  }) => {
    const agent = await working(box, { LASTWORD_LEASE: "5" });
    await arrived(tap, agent.id);
    kill(watchers(box)[0].pid);
    await until(() => watchers(box).length === 0);
    const sibling = startContainer(box, ["sh", "-c", `node '${ENTRY}' recover --wait`]);
    let written = LINES.length;
    for (const outlasted = Date.now() + 7000; Date.now() < outlasted; written++) {
      await agent.order("line", reply(`Step ${written}`));
      await sleep(200);
    }
    expect(tap.ends()).toEqual([]);

    await sibling.exited;
    expect([tap.ends().map(({ end_detail }) => end_detail), tap.lines().length]).toEqual([["watcher_lost"], written]);
    await agent.order("line", reply("Still here."));
    await box.run(["ls"]);
    await until(() => tap.lines().length === written + 1);

    box.configure({ enabled: false });
    await agent.hook("UserPromptSubmit", { prompt: "Off the record" });
    await agent.order("line", prompt("Off the record"));
    await box.run(["recover", "--wait"]);
    expect([tap.ends().length, tap.lines().length]).toEqual([1, written + 1]);
  });

  test.for(["here", "in a sibling"])("can be resumed %s at once", async (where, { box, tap }) => {
    const first = await working(box, { LASTWORD_LEASE: "600" });
    const wrap = where === "here" ? undefined : contained;
    const second = new StandInAgent(box, newConversation(box, first.uuid), HOOK, { wrap });
    await arrived(tap, first.id);
    await second.order("part", "");
    await killContainer(first.process);

    await second.hook("SessionStart", { source: "resume" });
    await second.order("line", prompt("Go on"));
    await until(() => tap.lines().length === 3);
    expect(tap.story()).toEqual(["start", "lines", "end", "start", "lines"]);
  });

  test("is not ended by a sibling within its lease, but can be removed", async ({ box, tap }) => {
    const agent = await working(box, { LASTWORD_LEASE: "600" });
    await arrived(tap, agent.id);
    expect((await inSibling(box, "rm", agent.id)).stderr).toContain("observed session");
    const steps = ["recover", "ls --json", `rm ${agent.id}`].map((step) => `node '${ENTRY}' ${step}`);
    const sibling = startContainer(box, ["sh", "-c", `echo up; read -r _; ${steps.join("; ")}`]);
    await until(() => sibling.output.stdout);
    await killContainer(agent.process);
    sibling.child.stdin.end("\n");

    const { stdout, stderr } = await sibling.exited;
    expect(JSON.parse(stdout.slice(stdout.indexOf("[")))).toMatchObject([{ state: "running" }]);
    expect(stderr).toContain("Removed");
    expect(await box.json(["ls", "--all"])).toEqual([]);
  });

  test("takes in a spooled resume from outside as a new run", async ({ agent, box, tap }) => {
    agent.write(...LINES);
    await agent.start();
    await arrived(tap, agent.id);
    // While anything of lastword's lives outside, a container presumes nothing of the processes there.
    const bystander = new Agent(box);
    await bystander.start();
    await until(() => readdirSync(join(box.state, "locks")).filter((name) => name.startsWith("process.")).length === 2);
    kill(watchers(box).find(({ command }) => command.includes(agent.id)).pid);
    await agent.die();

    const db = new DatabaseSync(join(box.state, "state.db"), { timeout: 5000 });
    db.exec("BEGIN IMMEDIATE");
    await agent.resumed().start("resume");
    kill(await until(() => box.processes().find(({ command }) => command.includes(" recover "))?.pid));
    db.close();
    await inSibling(box, "recover");

    expect(await box.json(["show", agent.id])).toMatchObject({ run: 2, state: "running" });
    await until(() => tap.ends().length === 1);
  });

  test("uses the built-in server on the same loopback", async ({ box }) => {
    await box.run(["open", "--print"]);
    const agent = await working(box);
    await until(async () => (await recorded(box))[0].lines === LINES.length);
    await agent.hook("SessionEnd", { reason: "other" });
    await agent.end(null);
    expect(await recorded(box)).toMatchObject([{ session_id: agent.id, end_reason: "other" }]);
  });
});

describe.skipIf(NO_CONTAINERS)("exec as a container's first process", () => {
  const underExec = (...command) => contained("node", ENTRY, "exec", "--", ...command);

  test("returns a killed agent's status once its end and summary are on the server", async ({ box, tap }) => {
    const agent = await working(box, ownHome(box), underExec);
    kill(await firstProcessOf(await firstProcessOf(agent.process.pid)));

    expect((await agent.process.exited).code).toBe(137);
    const summary = expect.stringContaining("Asked: Fix the build");
    expect(await detail(tap, agent.id)).toMatchObject({
      end_reason: "parent_exited",
      end_cause: null,
      lines: 2,
      summary,
    });
  });

  test("passes on the runtime's SIGTERM, and gives it as the cause", async ({ box, tap }) => {
    const agent = await working(box, ownHome(box), underExec);
    kill(await firstProcessOf(agent.process.pid), "SIGTERM");

    expect((await agent.process.exited).code).toBe(143);
    expect(await detail(tap, agent.id)).toMatchObject({ end_reason: "parent_exited", end_cause: "container_stopped" });
  });
});

test("in CI the end hook waits for the end, and a line written after it still follows", async ({ box, tap }) => {
  box.env.CI = "true";
  const agent = new Agent(box);
  await agent.start();
  agent.write(...LINES);
  await arrived(tap, agent.id);
  await agent.hook("SessionEnd", { reason: "other" });
  expect(tap.ends()).toHaveLength(1);

  const [late] = agent.write(reply("Late."));
  await agent.die();
  await quiet(box);
  expect([tap.ends().length, tap.lines()]).toEqual([1, [...LINES, late]]);
  expect(await detail(tap, agent.id)).toMatchObject({ status: "ended", runs: [{ end_reason: "other" }] });
});

test.for(["the hub", "HTTP alone"])(
  "a quiet watcher on %s keeps its lease, and regains it after a freeze",
  async (way, { box, tap, agent }) => {
    box.env.LASTWORD_LEASE = "3";
    if (way !== "the hub") tap.http.prependListener("upgrade", (_, socket) => socket.destroy());
    await agent.start();
    agent.write(...LINES);
    await until(() => tap.passed(/hooks\/lease/).length > 4);
    expect(await detail(tap, agent.id)).toMatchObject({ status: "active", presumed: false });

    const [{ pid }] = watchers(box);
    kill(pid, "SIGSTOP");
    expect(await ended(tap, agent.id)).toMatchObject({ presumed: true });
    kill(pid, "SIGCONT");
    const back = await until(async () => [await detail(tap, agent.id)].find(({ status }) => status === "active"));
    expect(back).toMatchObject({ summary: null, runs: [{ end_reason: null }] });

    await agent.die();
    expect(await ended(tap, agent.id)).toMatchObject({ presumed: false, runs: [{ end_reason: "parent_exited" }] });
  },
);

managedTest.skipIf(NO_CONTAINERS)(
  "a managed session whose container was killed is crashed, and can be restarted here",
  async ({ box, lw }) => {
    await box.run(["open", "--print"]);
    const container = startContainer(box, [
      "sh",
      "-c",
      `node '${ENTRY}' run --name job --prompt hello claude && sleep 600`,
    ]);
    await until(async () => (await recorded(box))[0].lines >= 2);
    await killContainer(container);

    await until(async () => (await lw.row("job")).state === "crashed");
    await lw.ok("restart", "job");
    await until(async () => (await recorded(box))[0].runs.length === 2);
    expect((await recorded(box))[0].runs).toMatchObject([{ end_cause: "container_stopped" }, { end_reason: null }]);
  },
);
