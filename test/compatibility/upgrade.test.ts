// Each test replaces the package while a release's processes run, as `npm install --global` does.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { endsOf, expectWhole, settled } from "../hooks/on-record.ts";
import { Client } from "../server/support.ts";
import { test as managedTest } from "../supervisor/rig.ts";
import { ours, prompt, quiet, reply, test, watchers } from "../support/agent.ts";
import { ENTRY, kill } from "../support/sandbox.ts";
import { until } from "../support/until.ts";
import { describeEachRelease, installRelease } from "./releases.ts";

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
