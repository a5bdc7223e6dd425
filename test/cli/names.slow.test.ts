import { join } from "node:path";
import { expect } from "vitest";
import { quoted } from "../../src/cli/format.ts";
import { test } from "../supervisor/rig.ts";
import { Agent, prompt, reply } from "../support/agent.ts";

const NAME = "a\nFORGED\r\x1b[2J\u202e\u200f\u2028b";

test("a name with control characters stays text in every command", async ({ lw, box }) => {
  const agent = new Agent(box);
  agent.cwd = join(box.project, NAME);
  agent.transcript = join(agent.cwd, "transcript.jsonl");
  agent.write(prompt(NAME), reply(NAME));
  box.write(join(agent.cwd, ".claude", "settings.json"), '{"disableAllHooks": true}');
  box.env.CLAUDE_CONFIG_DIR = join(box.home, NAME);
  await agent.hook("SessionStart", { source: "startup", session_title: NAME });
  await agent.rowWhere((row) => row.lines_sent === 2);
  await lw.reboot();
  const said = async (...commands: string[][]) => {
    const results = await Promise.all(commands.map((args) => box.run(args, { cwd: agent.cwd })));
    return results.map(({ stdout, stderr }) => stdout + stderr);
  };
  const outputs = await said(["install", "--vendor", "claude"], ["config", "set", "exclude", join(box.root, NAME)]);
  const [doctor, run, ...others] = await said(
    ["doctor"],
    ["run", "claude"],
    ["ls"],
    ["show", agent.id],
    ["show", `x${NAME}`],
    ["run", NAME],
    ["restore", "--dry-run"],
    ["restart", agent.id],
    ["config", "list"],
    ["uninstall", "--dry-run"],
  );
  for (const output of [doctor, run]) expect(output).toMatch(/Remove "disableAllHooks": true from .*settings\.json/);
  for (const output of [...outputs, doctor, run, ...others]) {
    expect(output).toContain("FORGED");
    expect(output).not.toMatch(/^\s*FORGED|[^\P{Cc}\n]|[\p{Bidi_Control}\p{Zl}]/mu);
  }
  expect((await box.spawn("bash", ["-c", `printf %s ${quoted(NAME)}`]).exited).stdout).toBe(NAME);
});

test("on Windows, install adds no hook that cannot work, and points to WSL", async ({ box }) => {
  const preload = box.write(
    join(box.root, "win.cjs"),
    'Object.defineProperty(process, "platform", { value: "win32" });',
  );
  const vendors = ["claude", "codex", "gemini"].flatMap((name) => ["--vendor", name]);
  const { code, stdout, stderr } = await box.run(["install", ...vendors], { env: { NODE_OPTIONS: `-r ${preload}` } });
  expect(code).toBe(1);
  expect(stdout.match(/added hooks.*/g)).toEqual([expect.stringContaining(".claude")]);
  expect(stderr).toMatch(/Codex.* in cmd, .*WSL.\nGemini.* in PowerShell, .*WSL/);
});
