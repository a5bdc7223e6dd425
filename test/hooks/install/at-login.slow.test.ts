import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { test } from "../../supervisor/rig.ts";
import { Agent, prompt, reply } from "../../support/agent.ts";
import { type Sandbox, which } from "../../support/sandbox.ts";
import { until } from "../../support/until.ts";

const ODD = `100%h $HOME "a" 'b' \\ <&>\né`;
const INSTALL = ["install", "--vendor", "claude", "--at-login"];
const unitIn = (config: string) => join(config, "systemd", "user", "lastword-recover.service");
const finding = async (box: Sandbox) =>
  JSON.parse((await box.run(["doctor", "--json"])).stdout).find(({ check }) => check === "at login");

test("the unit's command closes a reboot's session, with its Node gone and no environment", async ({ lw, box }) => {
  await lw.ok(...INSTALL);
  const agent = new Agent(box);
  agent.write(prompt("hello"), reply("hi"));
  await agent.start();
  await agent.rowWhere((row) => row.lines_sent === 2);
  await lw.reboot();

  const [program, ...args] = /^ExecStart=(.*)$/m
    .exec(readFileSync(unitIn(join(box.home, ".config")), "utf8"))[1]
    .split(" ");
  box.write(args[0], readFileSync(args[0], "utf8").replaceAll(process.execPath, "/gone/node"));
  const env = { LASTWORD_HOME: undefined, PATH: "/nowhere" };
  expect(await box.spawn(program, args, { env, cwd: "/", input: "" }).exited).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("Closed 1 lost session"),
  });
  await until(() => lw.record(agent.id).summary);
  expect(await agent.delivered()).toMatchObject({ end_cause: "reboot" });
  expect(await finding(box)).toMatchObject({ level: "warning", detail: "/gone/node has gone" });
  await lw.ok("install", "--vendor", "claude");
  expect(await finding(box)).toMatchObject({ level: "ok" });
});

test("systemd reads the unit as it is meant, and uninstall leaves nothing", async ({ box, skip }) => {
  skip(!which("systemd-analyze") && !process.env.CI, "systemd-analyze is not installed");
  const config = join(box.root, "my config");
  Object.assign(box.env, { XDG_CONFIG_HOME: config, LASTWORD_HOME: join(box.root, ODD) });
  const unit = unitIn(config);
  await box.run([...INSTALL, "--dry-run"]);
  expect(existsSync(config)).toBe(false);
  expect((await box.run(INSTALL)).stdout).toContain(`At login: added ${unit}`);
  expect((await box.run(INSTALL)).stdout).toContain("already runs recovery");
  const link = join(unit, "..", "default.target.wants", "lastword-recover.service");
  expect(realpathSync(link)).toBe(unit);

  const verify = (env = {}) =>
    box.spawn(which("systemd-analyze"), ["--user", "--man=no", "verify", unit], {
      env: { XDG_RUNTIME_DIR: box.env.TMPDIR, ...env },
    }).exited;
  expect(await verify()).toMatchObject({ code: 0, stdout: "", stderr: "" });
  const { stdout: dump } = await verify({ SYSTEMD_LOG_LEVEL: "debug" });
  expect(dump).toContain("KillMode: process");
  // It prints the command for a shell, before it turns `$$` into `$`.
  const words = /Command Line: (.*)/.exec(dump)[1].replace("\\$\\$", "\\$");
  const { stdout: parsed } = await box.spawn("bash", ["-c", `printf '%s|' ${words}`]).exited;
  expect(parsed.replace("\\n", "\n")).toBe(`/bin/sh|${box.env.LASTWORD_HOME}/bin/lastword-login|recover|--wait|`);

  rmSync(link);
  expect((await finding(box)).detail).toContain("not enabled");
  expect((await box.run(["uninstall"])).stdout).toContain(`At login: removed ${unit}`);
  expect(readdirSync(config)).toEqual([]);

  box.write(unit, "mine");
  expect(await box.run(INSTALL)).toMatchObject({ code: 1, stderr: expect.stringContaining("not lastword's") });
  await box.run(["uninstall"]);
  expect(readFileSync(unit, "utf8")).toBe("mine");
});

test("macOS gets a launchd agent that a plist parser reads and that runs", async ({ box, skip }) => {
  skip(!which("python3") && !process.env.CI, "python3 is not installed");
  Object.assign(box.env, { LASTWORD_PLATFORM: "darwin", LASTWORD_HOME: join(box.root, ODD) });
  await box.run(INSTALL);
  const path = join(box.home, "Library", "LaunchAgents", "lastword.recover.plist");
  const parse = "import json, plistlib, sys; print(json.dumps(plistlib.load(open(sys.argv[1], 'rb'))))";
  const plist = JSON.parse(execFileSync("python3", ["-c", parse, path], { encoding: "utf8" }));
  expect(plist).toMatchObject({ Label: "lastword.recover", RunAtLoad: true, AbandonProcessGroup: true });
  const [program, ...args] = plist.ProgramArguments;
  expect(await box.spawn(program, args, { env: { LASTWORD_HOME: undefined } }).exited).toMatchObject({ code: 0 });
  expect(existsSync(join(box.env.LASTWORD_HOME, "state.db"))).toBe(true);
  await box.run(["uninstall"]);
  expect(existsSync(path)).toBe(false);
});
