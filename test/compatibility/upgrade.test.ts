// Each test replaces the package while a release's processes run, as `npm install --global` does.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { endsOf, expectWhole, settled } from "../hooks/on-record.ts";
import { Client, serveCommand } from "../server/support.ts";
import { test as managedTest } from "../supervisor/rig.ts";
import { ours, prompt, quiet, reply, test, watchers } from "../support/agent.ts";
import { hosting } from "../support/host.ts";
import { installRelease } from "../support/release.ts";
import { ENTRY, kill } from "../support/sandbox.ts";
import { until } from "../support/until.ts";
import { sampleLines } from "../vendors/samples.ts";
import { describeEachRelease } from "./releases.ts";

/** Returns the watcher's PID once it has delivered a line. */
async function watched(agent) {
  agent.write(prompt("Add a retry"));
  await agent.start();
  return (await agent.rowWhere((row) => row.lines_sent === 1 && !row.undelivered)).watcher_pid;
}

describeEachRelease("an upgrade from", (release) => {
  test("leaves its live watcher to deliver new hooks and the end, and its server to take the next run", async ({
    agent,
    box,
    expect,
  }) => {
    const upgrade = installRelease(box, release);
    const watcher = await watched(agent);
    const [server] = ours(box, / serve --builtin/);

    upgrade();
    const subagent = { agent_id: "a1", agent_type: "Explore", agent_transcript_path: join(box.root, "a1.jsonl") };
    box.write(subagent.agent_transcript_path, `${prompt("Look around")}\n`);
    for (const event of ["UserPromptSubmit", "SubagentStart", "SubagentStop", "Stop"])
      await agent.hook(event, subagent);
    agent.write(reply("Added"));
    expect(await agent.rowWhere((row) => row.lines_sent === 2)).toMatchObject({
      state: "running",
      watcher_pid: watcher,
    });
    expect((await box.run(["recover"])).code).toBe(0);
    expect(watchers(box).map(({ pid }) => pid)).toEqual([watcher]);
    agent.write(reply("Last words"));
    await agent.die();
    expect(await settled(box)).toMatchObject([
      {
        end_reason: "parent_exited",
        lines: 4,
        summary: expect.stringContaining("Last words"),
        subagents: [{ stopped: true }],
      },
    ]);

    const resumed = agent.resumed();
    await resumed.start("resume");
    resumed.write(prompt("Go on"));
    await resumed.die();
    expect((await settled(box)).map(endsOf)).toEqual([["parent_exited", "parent_exited"]]);
    await expectWhole(box, agent.id, agent.transcript);
    expect(ours(box, / serve --builtin/)).toEqual([server]);
  });

  test("has a new watcher follow a resume at once, and send only when the old one's end is in", async ({
    agent,
    tap,
    box,
    expect,
  }) => {
    const upgrade = installRelease(box, release);
    const old = await watched(agent);

    upgrade();
    const resumed = agent.resumed();
    const log = () => readFileSync(join(box.state, "logs", `${agent.id}.log`), "utf8");
    tap.onHttp = async ({ name }) => {
      if (!/session-end/.test(name) || tap.named(/session-end/).length > 1) return;
      await resumed.start("resume");
      await resumed.die();
      // Only a watcher that is not waiting its turn can have seen this death.
      await until(() => log().includes("Run 2 ended"));
    };
    await agent.die();
    await until(() => tap.ends().length === 2);
    await quiet(box);
    expect(tap.story()).toEqual(["start", "lines", "end", "start", "end"]);
    expect(log()).toMatch(new RegExp(`\\[${old}\\] The server has the end of run 1`));
  });

  test("replaces its watcher once that has died", async ({ agent, tap, box, expect }) => {
    const upgrade = installRelease(box, release);
    const old = await watched(agent);

    upgrade();
    kill(old);
    agent.write(reply("Unseen"));
    await agent.rowWhere((row) => row.lines_sent === 2 && row.watcher_pid !== old);
    await agent.die();
    await agent.delivered();
    expect([tap.story(), tap.lines().length]).toEqual([["start", "lines", "end"], 2]);
  });

  test("of the server alone leaves the release's client whole", async ({ agent, box, expect }) => {
    installRelease(box, release);
    const env = { LASTWORD_HOME: join(box.root, "server"), LASTWORD_TOKEN: "team" };
    const { output } = box.spawn(process.execPath, [ENTRY, "serve", "--port", "0"], { env });
    const api = new Client(await until(() => /http:\S+/.exec(output.stdout)?.[0]), "team");
    box.configure({ server: { url: api.url, token: "team" } });
    await watched(agent);
    await agent.die();
    await until(async () => (await api.session(agent.id)).summary);
    expect(await api.session(agent.id)).toMatchObject({ title: "Add a retry", end_reason: "parent_exited", lines: 1 });
    expect((await box.run(["rm", "--purge", agent.id])).code).toBe(0);
    expect(await api.json("/api/sessions")).toEqual([]);
  });

  test("of the server alone does not have the release's client loop on a deleted session", async ({
    agent,
    box,
    expect,
  }) => {
    const api = await serveCommand(box, ["--port", "0"], "team", { LASTWORD_HOME: join(box.root, "server") });
    installRelease(box, release);
    box.configure({ server: { url: api.url, token: "team" } });
    await watched(agent);
    await api.json(`/api/sessions/${agent.id}`, { method: "DELETE" });
    await quiet(box);
    agent.write(prompt("Go on"));
    await agent.hook("UserPromptSubmit");
    await agent.hook("Stop");
    await agent.die();
    await quiet(box);
    expect([await agent.row(), await api.json("/api/sessions")]).toMatchObject([
      { state: "ended", undelivered: false },
      [],
    ]);
  });

  test("of the client alone keeps a newer agent's session until the server is upgraded too", async ({
    box,
    expect,
  }) => {
    const upgrade = installRelease(box, release);
    const serving = box.entry;
    box.entry = ENTRY;
    const env = { LASTWORD_HOME: join(box.root, "server"), LASTWORD_TOKEN: "team" };
    const old = box.spawn(process.execPath, [serving, "serve", "--port", "0"], { env });
    const api = new Client(await until(() => /http:\S+/.exec(old.output.stdout)?.[0]), "team");
    box.configure({ server: { url: api.url, token: "team" } });
    const lines = `${sampleLines("pi", "one-turn").join("\n")}\n`;
    const host = await hosting(box, "pi");
    await host.fire("session_start", { id: "a1", path: box.write(join(box.root, "a1.jsonl"), lines) });
    await until(async () => (await box.json(["ls"]))[0].watcher_pid);
    await host.kill();
    await until(async () => (await box.json(["ls"]))[0].state === "ended");
    await until(async () => (await box.run(["doctor"])).stdout.includes("too old for this agent"));

    old.child.kill();
    await old.exited;
    upgrade();
    const next = box.spawn(process.execPath, [serving, "serve", "--port", new URL(api.url).port], { env });
    await until(() => next.output.stdout);
    await box.run(["recover"]);
    await until(async () => (await api.session("a1")).summary);
    expect(await api.session("a1")).toMatchObject({ vendor: "pi", end_reason: "parent_exited", gaps: 0 });
    expect(await api.transcript("a1")).toBe(lines);
  });

  managedTest("leaves its live supervisor to carry out new commands", async ({ lw, box, expect }) => {
    const upgrade = installRelease(box, release);
    const { watcher_pid } = await lw.chat("a");

    upgrade();
    await lw.say("a", "after the upgrade");
    await lw.ok("restart", "a");
    expect(await lw.relaunched("a", 2)).toMatchObject({ watcher_pid });
    await lw.ok("stop", "a");
    expect((await settled(box)).map(({ runs }) => runs.map((run) => run.end_detail))).toEqual([
      ["restarted", "parked"],
    ]);
  });
});
