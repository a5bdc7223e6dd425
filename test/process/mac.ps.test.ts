import { randomUUID } from "node:crypto";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { cwdOf, environmentOf, openFilesOf, startTimeOf } from "../../src/process/details.ts";
import { splitCommand } from "../../src/process/mac.ts";
import { processTable } from "../../src/process/probe.ts";
import { RememberedTable } from "../../src/process/remembered.ts";
import { Agent, prompt, test } from "../support/agent.ts";
import { noted } from "../support/mac.ts";
import { ENTRY, kill, type Sandbox } from "../support/sandbox.ts";
import { until } from "../support/until.ts";

/** The programs that one command started. */
async function startedBy(box: Sandbox, args: string[], options = {}) {
  const { pid, exited } = box.start(args, { input: "", ...options });
  expect((await exited).code).toBe(0);
  return noted(box.root, "subprocesses").flatMap((note) => (note.pid === pid ? note.program : []));
}

describe.concurrent("on the macOS path", () => {
  test("a hook runs ps once and ls a few times, whatever the number of sessions", async ({ box, tap, expect }) => {
    const hook = (agent: Agent, event: string) =>
      startedBy(box, ["hook", "--vendor", "claude"], {
        input: agent.payload(event, { source: "startup", prompt: "hi" }),
        env: { CLAUDE_PID: String(agent.pid) },
      });
    const [first, ...others] = Array.from({ length: 5 }, () => new Agent(box));
    for (const agent of [first, ...others]) agent.write(prompt("Add a retry"));
    expect(await hook(first, "SessionStart")).toEqual(["/bin/ps", "/usr/sbin/sysctl", process.execPath]);
    for (const agent of others) expect(await hook(agent, "SessionStart")).toEqual(["/bin/ps", process.execPath]);
    await until(() => tap.lines().length === 5);
    for (const event of ["UserPromptSubmit", "Stop"]) expect(await hook(first, event)).toEqual(["/bin/ps"]);

    expect((await startedBy(box, ["ls", "--json"])).length).toBeLessThanOrEqual(5);
    const rows = await box.json(["ls"]);
    expect(rows.map(({ state, memory_bytes }) => [state, memory_bytes > 0])).toEqual(Array(5).fill(["running", true]));
  });

  test.for(["Application Support", "José's  tools - 2"])(
    "a Gemini and its node under %j are found, and closed when killed",
    async (name, { box, tap, expect }) => {
      const folder = join(box.home, "Library", name);
      const transcript = box.write(join(box.home, "chat.jsonl"), '{"id":"1","type":"user","content":"Add a retry"}\n');
      const input = JSON.stringify({
        session_id: randomUUID(),
        transcript_path: transcript,
        cwd: box.project,
        hook_event_name: "SessionStart",
      });
      const script = box.write(
        join(folder, "fnm", "bin", "gemini"),
        `require("child_process").execSync('node "${ENTRY}" hook --vendor gemini', ${JSON.stringify({ input })});
        process.stdin.resume();`,
      );
      symlinkSync(process.execPath, join(folder, "node"));
      const { pid } = box.spawn(join(folder, "node"), ["--no-warnings", script, "-i", "fix it in src/a b.js"]);
      await until(() => tap.lines().length === 1);
      expect(await box.json(["ls"])).toMatchObject([{ pid, state: "running" }]);
      kill(pid);
      await until(() => tap.ends().length === 1);
    },
  );

  test("a process's environment, folder, files and start are read", async ({ box, expect }) => {
    const cwd = join(box.root, "my café");
    mkdirSync(cwd);
    const before = Date.now();
    const script = "exec 3>held; echo; read line";
    const env = { CODEX_HOME: "/a b/c", EMPTY: "" };
    const { pid, output } = box.spawn("sh", ["-c", script, "sh", "ARGUMENT=1"], { cwd, env });
    await until(() => output.stdout);
    expect(environmentOf(pid, {})).toEqual({ ...box.env, ...env });
    expect(cwdOf(pid)).toBe(cwd);
    expect(openFilesOf(pid)).toContain(join(cwd, "held"));
    // Linux's ps rounds down both the boot and the time since.
    expect(startTimeOf(processTable.lookup(pid))).toSatisfy((start) => start > before - 2100 && start <= Date.now());
  });
});

test.for([
  [["node", "/A B/gemini", "-p", "hi"], ["/A B/gemini"]],
  [
    ["/A B/node", "--import=/A B/x.js", "/A B/gemini", "src/a.ts"],
    ["/A B/node", "/A B/x.js", "/A B/gemini"],
  ],
  [
    ["node", "/My Tools/gemini"],
    ["/My", "/My/", "/My Tools/gemini"],
  ],
  [
    ["node", "/My Deleted Tools/gemini"],
    ["/My", "/My/"],
  ],
  [["node", "../A B/gemini.js", "src/a.ts"], []],
  [["codex", "-C", "/my work", "exec", "hi"], ["/my work"]],
  [["node", "/other", "bin/gemini"], ["/other"]],
  [["node", "/other.js", "gemini"], []],
])("%j is put together again where %j exist", ([words, paths]) => {
  expect(splitCommand(words.join(" "), (path) => paths.includes(path))).toEqual(words);
});

test("a snapshot calls no process gone that may be newer than itself", ({ box }) => {
  const [recycled, unseen] = [process.pid, process.ppid];
  const row = { pid: recycled, start: "Fri Jan  2 08:06:56 2015", zombie: true };
  const table = new RememberedTable({ all: () => [row], lookup: () => expect.unreachable("a second look") });
  table.hold();
  const { start } = processTable.lookup(box.spawn("sleep", ["600"]).pid);
  expect(table.recall({ pid: recycled, start })).toBe("unknown");
  expect(table.recall({ pid: unseen, start })).toBe("unknown");
  expect(table.recall({ pid: recycled, start: "Thu Jan  1 08:06:56 2015" })).toBe(row);
});
