import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import stringWidth from "string-width";
import { describe } from "vitest";
import { renderTable } from "../../src/cli/table.ts";
import { Agent, prompt, reply, sample, test } from "../support/agent.ts";
import { until } from "../support/until.ts";

describe.concurrent("ls and show", () => {
  test("follow a session's activity from empty to dead", async ({ agent, tap, box, expect }) => {
    const activity = async () => (await agent.row()).activity;
    await agent.start();
    expect(await agent.row()).toMatchObject({
      state: "running",
      activity: "idle",
      mode: "observed",
      pid: agent.pid,
      title: null,
    });
    await agent.hook("UserPromptSubmit", { prompt: "Add a retry" });
    expect([await activity(), tap.calls]).toEqual(["working", []]);
    agent.write(prompt("Add a retry"), reply("Calling a tool.", "tool_use"));
    expect(await activity()).toBe("working");
    await agent.hook("Notification", {
      message: "Claude needs your permission",
      notification_type: "permission_prompt",
    });
    expect(await activity()).toBe("waiting");
    agent.write(prompt("[Request interrupted by user for tool use]"));
    expect(await activity()).toBe("idle");
    await agent.hook("Stop", { background_tasks: [{ id: "b", type: "shell", status: "running" }] });
    expect((await box.json(["show", agent.id])).evidence.join(" ")).toMatch(
      /is alive.*working because .* background work/,
    );
    await agent.die();
    expect(await activity()).toBeNull();
  });

  test("believe the agent's own registry over a dangling prompt", async ({ agent, tap: _tap, box, expect }) => {
    agent.write(...sample("claude", "esc-before-first-token"));
    await agent.start();
    expect((await agent.row()).activity).toBe("working");
    const procStart = readFileSync(`/proc/${agent.pid}/stat`, "utf8").split(" ")[21];
    const entry = { pid: agent.pid, sessionId: agent.uuid, procStart, status: "idle" };
    box.write(join(box.home, ".claude", "sessions", `${agent.pid}.json`), JSON.stringify(entry));
    expect((await agent.row()).activity).toBe("idle");
  });

  test("take a resumed session for idle though its killed turn is never closed", async ({
    agent,
    tap: _tap,
    expect,
  }) => {
    agent.write(...sample("claude", "killed-mid-turn"));
    await agent.start("resume");
    expect((await agent.row()).activity).toBe("idle");
  });

  test("say unknown of a format they do not know, and unmonitored with no process", async ({
    agent,
    tap: _tap,
    box,
    expect,
  }) => {
    agent.write('{"v":9,"what":[]}', "[1]", "null", "not json");
    const watcher = box.start(["watch", agent.id, agent.transcript]);
    await until(() => watcher.output.stderr);
    expect(await agent.row()).toMatchObject({ state: "running", activity: "unknown", pid: null, unmonitored: true });
    expect((await box.run(["ls"])).stdout).toMatch(/running, unknown \(unmonitored\)/);
  });

  test("give a busy agent's CPU, also where there is no getconf", async ({ agent, tap: _tap, box, expect }) => {
    rmSync(join(box.bin, "getconf"));
    agent.process = box.spawn("sh", ["-c", "i=0; while [ $((i += 1)) -lt 100000 ]; do :; done; echo; read never"]);
    await until(() => agent.process.output.stdout);
    await agent.start();
    const { stdout, stderr } = await box.run(["ls", "--json"]);
    expect([JSON.parse(stdout)[0].cpu_percent > 0, stderr]).toEqual([true, ""]);
  });

  test("print a table with the agent's load, and keep a title's escapes from the terminal", async ({
    agent,
    tap: _tap,
    box,
    expect,
  }) => {
    const title = "\u001b]0;owned\u0007\u009b31m $(touch x) <script>";
    agent.write(prompt(title));
    await agent.start();
    expect(await agent.rowWhere((row) => row.title)).toMatchObject({ title, memory_bytes: expect.any(Number) });
    const outputs = await Promise.all(
      [["ls"], ["ls", "--json"], ["show", agent.id], ["logs", agent.id]].map((args) => box.run(args)),
    );
    for (const { stdout } of outputs)
      expect([..."\u001b\u0007\u009b"].filter((control) => stdout.includes(control))).toEqual([]);
    expect(outputs[0].stdout).toMatch(
      /^SESSION +TITLE +AGENT +FOLDER +BRANCH +STATE +AGE +CPU +MEMORY\n.*claude .*running, working .*\d+% +\d+ [KM]B\n$/,
    );
    expect(outputs[2].stdout).toContain(`claude --resume ${agent.uuid}`);
  });

  test("find a session by name, id or prefix, and name the candidates of an ambiguous one", async ({
    tap: _tap,
    box,
    expect,
  }) => {
    const [one, two] = ["1", "2"].map((last) => new Agent(box, `0123abcd-0000-4000-8000-00000000000${last}`));
    await one.hook("SessionStart", { session_title: "uploader" });
    await two.start();
    for (const text of ["uploader", one.uuid, one.id.toUpperCase()])
      expect((await box.json(["show", text])).id).toBe(one.id);
    expect(await box.run(["show", "0123abcd"])).toMatchObject({ code: 1, stderr: expect.stringContaining(two.id) });
    for (const text of ["nope", "%", "-"])
      expect((await box.run(["show", "--", text])).stderr).toContain("No session matches");
    expect((await box.run(["ls"])).stdout).toContain(two.id);
  });

  test("generate-whats-done writes, prints and posts a summary on request", async ({ agent, tap, box, expect }) => {
    agent.write(prompt("Add a retry"), reply("Added it."));
    await agent.start();
    await agent.rowWhere((row) => row.lines_sent === 2);
    const { code, stdout } = await box.run(["generate-whats-done", agent.id]);
    expect([code, stdout]).toEqual([0, expect.stringContaining("Added it.")]);
    expect(tap.passed(/whats-done/)).toMatchObject([{ body: { content: stdout.trimEnd() } }]);
  });

  test("a table fits a narrow terminal, wide characters included", ({ expect }) => {
    const columns = [
      { heading: "TITLE", minWidth: 6 },
      { heading: "FOLDER", minWidth: 6, keep: "end" },
      { heading: "AGE" },
    ];
    const lines = renderTable(columns, [["上传器重试逻辑修复", "/very/long/path/demo", "10m"]], 26).split("\n");
    expect(lines.map((line) => stringWidth(line))).toEqual([26, 26]);
    expect(lines[1]).toMatch(/^上传器.*… +….*\/demo +10m$/);
  });

  test("a cut splits no character that is made of several", ({ expect }) => {
    const table = renderTable([{ heading: "TITLE", minWidth: 5 }], [["👩‍💻👩‍💻👩‍💻👩‍💻"]], 5);
    expect(table.split("\n")[1]).toBe("👩‍💻👩‍💻…");
  });
});
