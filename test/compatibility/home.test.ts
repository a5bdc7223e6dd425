// Each test has a release write a home, kills all of its processes, and then opens the home with this checkout.

import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { endsOf, expectWhole, recorded, settled } from "../hooks/on-record.ts";
import { Client } from "../server/support.ts";
import { test as managedTest } from "../supervisor/rig.ts";
import { Agent, prompt, reply, sample, test } from "../support/agent.ts";
import { installRelease } from "../support/release.ts";
import { answer } from "../support/tap.ts";
import { until } from "../support/until.ts";
import { describeEachRelease } from "./releases.ts";

const read = (...parts: string[]) => readFileSync(join(...parts), "utf8");

function builtinServer(box) {
  const { url, token } = JSON.parse(read(box.state, "server.json"));
  return new Client(url, token);
}

describeEachRelease("a home written by", (release) => {
  test("has all of both databases, and its conversation goes on", async ({ agent, box, expect }) => {
    const upgrade = installRelease(box, release);
    agent.write(...sample("claude", "tool-call"), prompt("Find the zanzibar bug"), reply("It is in retry.ts"));
    const subagent = { agent_id: "a1", agent_type: "Explore", agent_transcript_path: join(box.root, "a1.jsonl") };
    box.write(subagent.agent_transcript_path, `${prompt("Look around")}\n`);
    await agent.start();
    await agent.hook("SubagentStart", subagent);
    await agent.die();
    await settled(box);
    const paths = [
      "",
      "?q=zanzibar",
      ...["", "/last-line", "/recap", "/conversation", "/conversation?agentId=a1"].map((path) => `/${agent.id}${path}`),
    ];
    const everything = async () => {
      await builtinServer(box).json(`/api/sessions/${agent.id}/recap`);
      return {
        ls: await box.json(["ls", "--all"]),
        show: await box.json(["show", agent.id]),
        api: await Promise.all(paths.map((path) => builtinServer(box).json(`/api/sessions${path}`))),
        transcript: await builtinServer(box).transcript(agent.id),
        token: builtinServer(box).token,
      };
    };
    const before = await everything();
    expect([before.show.summary, before.api[1].length, before.api[2].subagents.length]).toEqual([
      expect.stringContaining("Asked"),
      1,
      1,
    ]);
    await box.killAll();

    upgrade();
    await box.run(["open", "--print"]);
    expect(await everything()).toMatchObject(before);

    const resumed = agent.resumed();
    await resumed.start("resume");
    resumed.write(prompt("Fix it"));
    await resumed.die();
    expect((await settled(box)).map(endsOf)).toEqual([["parent_exited", "parent_exited"]]);
    await expectWhole(box, agent.id, agent.transcript);
  });

  test("has its settings, and its installed hooks work, stay as they are, and come out cleanly", async ({
    agent,
    box,
    expect,
  }) => {
    const upgrade = installRelease(box, release);
    const own = '{\n\t// mine\n\t"hooks": { }\n}\n';
    const files = [".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json"].map((path) =>
      join(box.home, path),
    );
    box.write(files[0], own);
    const vendors = ["claude", "codex", "gemini"].flatMap((name) => ["--vendor", name]);
    await box.run(["install", ...vendors]);
    for (const words of ["exclude /private ~/café", "summary.dailyLimit 3", "sessions.max 2"])
      await box.run(["config", "set", ...words.split(" ")]);
    const [settings, installed] = [await box.json(["config", "list"]), files.map((path) => read(path))];

    upgrade();
    expect(await box.json(["config", "list"])).toMatchObject({ ...settings, "sessions.max": 2 });
    agent.write(prompt("Add a retry"));
    const [command] = /[^"]*lastword-hook[^"]*/.exec(installed[0]);
    await box.spawn("sh", ["-c", command], {
      input: agent.payload("SessionStart"),
      env: { CLAUDE_PID: `${agent.pid}` },
    }).exited;
    await agent.rowWhere((row) => row.lines_sent === 1);
    expect((await box.run(["doctor"])).code).toBe(0);
    await box.run(["install", ...vendors]);
    expect(files.map((path) => read(path))).toEqual(installed);
    await box.run(["uninstall"]);
    expect([read(files[0]), existsSync(files[1]), existsSync(files[2])]).toEqual([own, false, false]);
  });

  test("delivers an undelivered end from where the lines stopped, with the remembered token", async ({
    agent,
    tap,
    box,
    expect,
  }) => {
    const upgrade = installRelease(box, release);
    tap.onHttp = ({ name, headers }, response) =>
      name === "/auth/config"
        ? answer(response, 200, '{"provider":"Token"}')
        : headers.authorization !== "Bearer kept" && answer(response, 401);
    const lines = agent.write(prompt("Add a retry"));
    await agent.hook("SessionStart", {}, { LASTWORD_TOKEN: "kept" });
    await agent.rowWhere((row) => row.lines_sent === 1);
    const cure = tap.refuse();
    lines.push(...agent.write(reply("Last words")));
    await agent.die();
    const { ended_at } = await agent.rowWhere((row) => row.state === "ended" && row.undelivered && !row.watcher_pid);
    await box.killAll(/ serve --no-auth/);

    upgrade();
    cure();
    expect((await box.run(["recover", "--wait"])).code).toBe(0);
    expect([tap.story(), tap.lines(), tap.ends()]).toMatchObject([
      ["start", "lines", "end"],
      lines,
      [{ reason: "parent_exited", ended_at }],
    ]);
    await until(() => tap.passed(/whats-done/).length === 1);
  });

  test("takes in its spooled hooks, of which an excluded one stays excluded", async ({ agent, box, expect }) => {
    const upgrade = installRelease(box, release);
    const excluded = Object.assign(new Agent(box), { cwd: "/private" });
    box.configure({ exclude: ["/private"] });
    const broken = box.write(join(box.state, "state.db"), "not a database, ".repeat(100));
    for (const each of [excluded, agent]) {
      each.write(prompt("Add a retry"));
      await each.start();
    }
    await agent.hook("SessionEnd", { reason: "clear" });
    expect(readdirSync(join(box.state, "spool"))).toHaveLength(3);
    rmSync(broken);

    upgrade();
    await agent.die();
    await box.run(["recover", "--wait"]);
    await settled(box);
    expect(await recorded(box)).toMatchObject([{ session_id: agent.id, end_reason: "clear", lines: 1 }]);
  });

  managedTest("wakes a hibernated session in its saved environment", async ({ lw, box, expect }) => {
    const upgrade = installRelease(box, release);
    await box.run(["run", "--name", "a", "--prompt", "hello", "claude"], { env: { API_KEY: "kept" } });
    await lw.answered("a", "hello");
    await lw.ok("hibernate", "a");
    await settled(box);
    await box.killAll();

    upgrade();
    await lw.say("a", "wake");
    expect(lw.launches().map(({ env }) => env.API_KEY)).toEqual(["kept", "kept"]);
    expect(lw.said("a", "prompt")).toEqual(["hello", "wake"]);
  });
});
