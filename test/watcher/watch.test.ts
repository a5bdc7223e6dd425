import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe } from "vitest";
import { Agent, prompt, quiet, reply, sample, test, watchers } from "../support/agent.ts";
import { fixture, kill, which } from "../support/sandbox.ts";
import { until } from "../support/until.ts";

describe.concurrent("lastword watch", () => {
  test("closes a killed writer's session on the built-in server, which starts by itself", async ({ box, expect }) => {
    const recording = fixture("claude", "transcripts", "killed-mid-turn.jsonl");
    const transcript = join(box.project, "läte földer", "会话.jsonl");
    const writer = box.spawn("sh", ["-c", 'read go; cat "$0" > "$1"; echo done; read never', recording, transcript]);
    const watcher = box.start([
      "watch",
      "AB5E8B71-9f62-4911-9c06-72f1976ae539",
      transcript,
      "--parent-pid",
      `${writer.pid}`,
    ]);
    await until(() => watcher.output.stderr);
    mkdirSync(join(box.project, "läte földer"));
    writer.child.stdin.write("\n");
    await until(() => writer.output.stdout);
    kill(writer.pid);

    const { code, stdout, stderr } = await watcher.exited;
    expect([code, stdout]).toEqual([0, ""]);
    expect(stderr).toMatch(
      /Watching claude session ab5e8b719f62[\s\S]*The session ended: parent_exited\. 29 lines sent/,
    );
    await quiet(box);
    const shown = await box.json(["show", "ab5e8b71-9f"]);
    expect(shown).toMatchObject({
      state: "ended",
      end_reason: "parent_exited",
      lines_sent: 29,
      gaps: 0,
      undelivered: false,
    });
    expect(shown.summary).toMatch(/cut off/);
    const { url, token } = JSON.parse(readFileSync(join(box.state, "server.json"), "utf8"));
    const get = (path) => fetch(url + path, { headers: { authorization: `Bearer ${token}` } });
    expect(await (await get("/api/sessions")).json()).toMatchObject([
      { status: "ended", end_reason: "parent_exited", summary: shown.summary },
    ]);
    expect(await (await get(`/api/sessions/${shown.id}/transcript`)).text()).toBe(readFileSync(recording, "utf8"));
  });

  test("drains, signals the drain, disposes of the link, and only then posts the end", async ({
    agent,
    tap,
    expect,
  }) => {
    const lines = agent.write(prompt("Add a retry\nto the uploader"));
    const watcher = await agent.watch();
    await until(() => tap.lines().length === 1);
    kill(watcher.pid, "SIGSTOP");
    lines.push(...agent.write(reply("Last words")));
    await agent.die();
    kill(watcher.pid, "SIGCONT");
    await watcher.exited;
    expect(tap.named(/^[A-Z]|closed|session-/).map(({ name }) => name)).toEqual([
      "/hooks/session-start/claude",
      "WatcherConnect",
      "SendTitle",
      "SendTranscriptBatch2",
      "SendTranscriptBatch2",
      "WatcherDrainComplete",
      "(closed)",
      "/hooks/session-end/claude",
    ]);
    expect(tap.named(/SendTitle/)[0].body).toEqual([agent.id, "Add a retry", null, 0, 0, 0, 0]);
    expect(tap.lines()).toEqual(lines);
  });

  test("passes on the agent's own title, or none with --skip-title", async ({ agent, tap, box, expect }) => {
    const skipping = new Agent(box);
    for (const [each, flags] of [
      [agent, []],
      [skipping, ["--skip-title"]],
    ]) {
      each.write(prompt("Add a retry"));
      const watcher = await each.watch(...flags);
      await each.rowWhere((row) => row.lines_sent === 1);
      each.write(JSON.stringify({ type: "ai-title", aiTitle: "Uploader retries" }));
      await each.die();
      await watcher.exited;
    }
    expect(tap.named(/title/i).map(({ name, body }) => [name, body[0], body[1]])).toEqual([
      ["SendTitle", agent.id, "Add a retry"],
      ["UpdateTitle", agent.id, "Uploader retries"],
    ]);
  });

  test("closes at once for a parent that was dead at the start, and only once", async ({ agent, tap, expect }) => {
    const lines = agent.write(...sample("claude", "one-turn"));
    await agent.die();
    for (const _again of [1, 2]) expect((await (await agent.watch()).exited).code).toBe(0);
    expect(tap.story()).toEqual(["start", "lines", "end"]);
    expect(tap.lines()).toEqual(lines);
  });

  test("takes a zombie for gone", async ({ agent, tap, box, expect }) => {
    const parent = box.spawn("sh", ["-c", "sleep 600 & echo $!; exec sleep 600"]);
    const pid = Number(await until(() => parent.output.stdout));
    agent.write(prompt("Add a retry"));
    const watcher = box.start(["watch", agent.id, agent.transcript, "--parent-pid", `${pid}`]);
    await until(() => tap.lines().length === 1);
    kill(pid);
    await watcher.exited;
    expect(readFileSync(`/proc/${pid}/stat`, "utf8")).toMatch(/\) Z /);
    expect(tap.ends()).toMatchObject([{ reason: "parent_exited" }]);
  });

  test.for([
    ["no transcript", [], false],
    ["bookkeeping and a slash command", sample("claude", "after-clear"), false],
    ["9 lines of an unknown format", Array(9).fill('{"kind":"new"}'), false],
    ["10 lines of an unknown format", Array(10).fill('{"kind":"new"}'), true],
    ["one prompt", [prompt("hi")], true],
  ])("applies the threshold to %s", async ([, lines, isRecorded], { agent, tap, expect }) => {
    const watcher = await agent.watch();
    if (lines.length > 0) agent.write(...lines);
    await agent.die();
    expect((await watcher.exited).code).toBe(0);
    expect(tap.story()).toEqual(isRecorded ? ["start", "lines", "end"] : []);
    expect(tap.calls.length > 0).toBe(isRecorded);
    expect((await agent.row())?.state).toBe(isRecorded ? "ended" : undefined);
  });

  test("says why nothing was sent of a transcript that is another agent's", async ({ agent, expect }) => {
    agent.write(...sample("gemini", "one-turn").slice(0, 3));
    await agent.die();
    expect((await (await agent.watch()).exited).stderr).toMatch(/no claude prompt.*nothing was sent.*check --vendor/);
  });

  test("streams a subagent under its own id, and posts no start or end", async ({ agent, tap, box, expect }) => {
    const lines = agent.write(reply("One line is enough"));
    const watcher = await agent.watch("--agent-id", "a1-b2");
    await agent.die();
    expect((await watcher.exited).code).toBe(0);
    expect(tap.lines("a1b2")).toEqual(lines);
    expect(tap.named(/DrainComplete/).map(({ body }) => body)).toEqual([[agent.id, "a1b2"]]);
    expect(tap.named(/^\/hooks/)).toEqual([]);
    expect(await box.json(["ls", "--all"])).toEqual([]);
  });

  test.for(["SIGTERM", "SIGINT", "SIGHUP"])(
    "drains and exits on %s, and leaves a live session open",
    async (signal, { agent, tap, expect }) => {
      const lines = agent.write(prompt("Add a retry"));
      const watcher = await agent.watch();
      await until(() => tap.lines().length === 1);
      lines.push(...agent.write(reply("Working on it")));
      kill(watcher.pid, signal);
      expect(await watcher.exited).toMatchObject({ code: 0, stderr: expect.stringContaining("still open") });
      expect(tap.lines()).toEqual(lines);
      expect(tap.named(/DrainComplete|closed|session-end/).map(({ name }) => name)).toEqual([
        "WatcherDrainComplete",
        "(closed)",
      ]);
    },
  );

  test("closes the run on a signal that the agent dies of too", async ({ agent, tap, expect }) => {
    agent.write(prompt("Add a retry"));
    const watcher = await agent.watch();
    await until(() => tap.lines().length === 1);
    await agent.die();
    kill(watcher.pid, "SIGHUP");
    await watcher.exited;
    expect(tap.ends()).toMatchObject([{ reason: "parent_exited" }]);
  });

  test("obeys StopWatcher: no end of its own, no respawn, and a new run at the next hook", async ({
    agent,
    tap,
    box,
    expect,
  }) => {
    agent.write(prompt("Add a retry"));
    const watcher = await agent.watch();
    await until(() => tap.lines().length === 1);
    const body = JSON.stringify({ session_id: agent.id, reason: "clear", ended_at: new Date().toISOString() });
    await fetch(`${tap.upstream}/hooks/session-end`, {
      method: "POST",
      body,
      headers: { "content-type": "application/json" },
    });
    expect((await watcher.exited).code).toBe(0);
    expect((await box.run(["recover"])).code).toBe(0);
    expect(tap.named(/DrainComplete/)).toHaveLength(1);
    expect([tap.ends(), watchers(box)]).toEqual([[], []]);
    expect(await agent.row()).toMatchObject({ state: "ended", undelivered: false });

    await agent.hook("UserPromptSubmit", { prompt: "More" });
    await until(async () => (await tap.session(agent.id)).status === "active");
  });

  test("lets one of two watchers watch", async ({ agent, tap, expect }) => {
    const lines = agent.write(...sample("claude", "tool-call"));
    const both = await Promise.all([agent.watch(), agent.watch()]);
    expect(await Promise.race(both.map(({ exited }) => exited))).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("already watched"),
    });
    await agent.die();
    await Promise.all(both.map(({ exited }) => exited));
    expect(tap.lines()).toEqual(lines);
    expect(tap.story()).toEqual(["start", "lines", "end"]);
  });

  test("leaves a watched session on its own transcript when given another", async ({ agent, box, expect }) => {
    await agent.watch();
    expect((await box.run(["watch", agent.id, "other.jsonl"])).stderr).toContain("already watched");
    expect((await agent.row()).transcript_path).toBe(agent.transcript);
  });

  test("refuses an excluded folder, and that session from then on", async ({ agent, tap, box, expect }) => {
    box.configure({ exclude: [box.project] });
    agent.write(prompt("A secret plan"));
    for (const cwd of [box.project, box.root]) {
      expect(await (await agent.watch("--cwd", cwd)).exited).toMatchObject({
        code: 1,
        stderr: expect.stringContaining("excluded"),
      });
    }
    expect(tap.calls).toEqual([]);
  });

  test("exits when its state is deleted before anything was recorded", async ({ agent, box, expect }) => {
    const watcher = await agent.watch();
    // The last file that it makes as it starts.
    await until(() => existsSync(join(box.state, "offers", `${agent.id}.${watcher.pid}`, `${agent.pid}.v1`)));
    rmSync(box.state, { recursive: true });
    expect((await watcher.exited).stderr).toContain("state was deleted");
  });

  test("adopts a running agent by its PID, waiting until it has a session", async ({ agent, tap, box, expect }) => {
    const watcher = box.start(["watch", "--vendor", "claude", "--parent-pid", `${agent.pid}`]);
    await until(() => watcher.output.stderr.includes("Waiting"));
    const lines = agent.write(prompt("Add a retry"));
    const procStart = readFileSync(`/proc/${agent.pid}/stat`, "utf8").split(" ")[21];
    const entry = { pid: agent.pid, sessionId: agent.uuid, cwd: agent.cwd, procStart, status: "busy" };
    box.write(join(box.home, ".claude", "sessions", `${agent.pid}.json`), JSON.stringify(entry));
    await until(() => tap.lines().length === 1);
    await agent.die();
    expect((await watcher.exited).code).toBe(0);
    expect([tap.lines(), tap.ends()]).toMatchObject([lines, [{ session_id: agent.id }]]);
  });

  test("exits 1 if the process to adopt never has a session", async ({ agent, box, expect }) => {
    const watcher = box.start(["watch", "--parent-pid", `${agent.pid}`]);
    await until(() => watcher.output.stderr.includes("Waiting"));
    await agent.die();
    expect(await watcher.exited).toMatchObject({ code: 1, stderr: expect.stringContaining("no claude session") });
  });

  test.for([
    [["../x", "t.jsonl"], 2, /An id is/],
    [["abc"], 2, /Give a session id and its transcript/],
    [["abc", "t.jsonl", "--parent-pid", "0"], 2, /A PID is/],
    [["abc", "t.jsonl", "--agent-id", "a/b"], 2, /An id is/],
    [["abc", "t.jsonl", "--server-url", "ftp://x"], 2, /--server-url must be/],
    [["abc", "."], 1, /a folder/],
    [["abc", "fifo"], 1, /a FIFO/],
  ])("refuses %j and names the cause", async ([args, code, message], { box, expect }) => {
    await box.spawn(which("mkfifo"), ["fifo"]).exited;
    expect(await box.run(["watch", ...args])).toMatchObject({ code, stderr: expect.stringMatching(message) });
    expect(await box.json(["ls", "--all"])).toEqual([]);
  });
});
