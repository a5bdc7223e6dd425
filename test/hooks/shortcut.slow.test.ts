import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { describe } from "vitest";
import { Agent, test as base, prompt, quiet, reply, watchers } from "../support/agent.ts";
import { kill, type Sandbox, which } from "../support/sandbox.ts";
import { until } from "../support/until.ts";

/** The installed launcher, with a Node that counts its starts. */
class Launcher {
  path: string;
  shell = ["sh"];

  constructor(private box: Sandbox) {
    this.path = join(box.state, "bin", "lastword-hook");
    const node = box.write(
      join(box.root, "node"),
      `#!/bin/sh\necho >>${this.log}\nexec ${process.execPath} "$@"\n`,
      0o755,
    );
    this.edit(/^lastword_node=.*/m, `lastword_node=${node}`);
    // On a busy machine, the wait for stdin could run out and send a hook to Node.
    this.edit("sleep 0.25", "sleep 60");
    box.write(this.log, "");
  }

  get log() {
    return join(this.box.root, "node-starts");
  }

  get nodeStarts() {
    return statSync(this.log).size;
  }

  edit(old: string | RegExp, text: string) {
    this.box.write(this.path, readFileSync(this.path, "utf8").replace(old, text));
  }

  start(agent: Agent, input?: string) {
    const [shell, ...flags] = this.shell;
    const env = { CLAUDE_PID: String(agent.pid) };
    return this.box.spawn(shell, [...flags, this.path, "--vendor", "claude"], { input, env });
  }

  /** Resolves to whether it started Node. */
  async fire(agent: Agent, event: string, extra = {}) {
    const before = this.nodeStarts;
    const { code, stdout, stderr } = await this.start(agent, agent.payload(event, extra)).exited;
    if (code !== 0 || stdout + stderr) throw new Error(`The hook exited with ${code}: ${stdout}${stderr}`);
    return this.nodeStarts > before;
  }
}

const offers = (box: Sandbox) =>
  existsSync(join(box.state, "offers"))
    ? readdirSync(join(box.state, "offers"), { recursive: true }).filter((name) => /\.v1$/.test(String(name)))
    : [];
const spool = (box: Sandbox) => readdirSync(join(box.state, "spool"));
const stops = (tap) => tap.passed(/hooks\/stop/).map(({ body }) => body.last_assistant_message);

function record(box: Sandbox, id: string) {
  const db = new DatabaseSync(join(box.state, "state.db"), { timeout: 5000 });
  const row = db.prepare("SELECT record FROM sessions WHERE id = ?").get(id);
  db.close();
  return JSON.parse(row.record as string);
}

/** Keeps a live watcher from taking anything in. */
function lockState(box: Sandbox) {
  const db = new DatabaseSync(join(box.state, "state.db"), { timeout: 20_000 });
  db.exec("BEGIN IMMEDIATE");
  return () => db.close();
}

const test = base.extend<{ launcher: Launcher }>({
  launcher: async ({ box, agent, tap }, use) => {
    await box.run(["install", "--vendor", "claude"]);
    agent.write(prompt("Add a retry"));
    await agent.start();
    await until(() => offers(box).length === 1 && tap.lines().length === 1 && tap.passed(/status/).length > 0);
    await use(new Launcher(box));
  },
});

describe.concurrent("the launcher's shortcut", () => {
  const shells = [["dash"], ["bash", "--posix"]].filter(([name]) => which(name));
  test.for(shells.map((words) => ({ words })))(
    "in $words.0 takes a turn's hooks with no Node, as text, and gives Node any other whole",
    async ({ words: [name, ...flags] }, { launcher, agent, tap, box, expect }) => {
      launcher.shell = [which(name), ...flags];
      const text = `It's "done": $(touch ran) \`touch ran\` %s \\n * ✓\n"hook_event_name":"SessionEnd"`;
      expect(await launcher.fire(agent, "UserPromptSubmit", { prompt: text })).toBe(false);
      await until(() => record(box, agent.id).run.cue?.kind === "prompted");
      agent.write(reply("Done"));
      expect(await launcher.fire(agent, "Stop", { last_assistant_message: text })).toBe(false);
      await until(() => stops(tap).length === 1);
      const long = { padding: "я".repeat(300_000), last_assistant_message: "After a long payload" };
      expect(await launcher.fire(agent, "Stop", long)).toBe(true);
      expect(await launcher.fire(agent, "SessionEnd", { reason: "logout", title: '"hook_event_name":"Stop"' })).toBe(
        true,
      );
      await agent.delivered();
      await quiet(box);
      expect(stops(tap)).toEqual([text, "After a long payload"]);
      expect(tap.ends()).toMatchObject([{ reason: "logout" }]);
      expect([readdirSync(box.project), spool(box), readdirSync(join(box.state, "offers"))]).toEqual([[], [], []]);
    },
  );

  test("finds an agent that names no PID among its ancestors", async ({ box, tap, expect }) => {
    await box.run(["install", "--vendor", "gemini"]);
    const launcher = new Launcher(box);
    const agent = new Agent(box);
    agent.write(JSON.stringify({ id: "1", type: "user", content: [{ text: "Add a retry" }] }));
    symlinkSync(which("sh"), join(box.root, "gemini"));
    const script = `while read -r line; do printf %s "$line" | sh -c '${launcher.path} --vendor gemini || true'; echo; done`;
    const { child, output } = box.spawn(join(box.root, "gemini"), ["-c", script]);
    child.stdin.write(`${agent.payload("SessionStart")}\n`);
    await until(() => offers(box).length === 1);
    child.stdin.write(`${agent.payload("AfterAgent", { prompt_response: "Done" })}\n`);
    await until(() => stops(tap).length === 1 && output.stdout.length === 2);
    expect(launcher.nodeStarts).toBe(1);
  });

  test("keeps the order and the transcript's size of hooks that wait, and loses none with the watcher", async ({
    launcher,
    agent,
    tap,
    box,
    expect,
  }) => {
    const unlock = lockState(box);
    const messages = ["one", "two", "three", "four"];
    for (const last_assistant_message of messages) await launcher.fire(agent, "Stop", { last_assistant_message });
    const { size } = statSync(agent.transcript);
    agent.write(reply("Written after the hook"));
    expect([launcher.nodeStarts, spool(box).length]).toEqual([0, 4]);
    kill(watchers(box)[0].pid);
    await until(() => watchers(box).length === 0);
    unlock();
    await box.run(["recover"]);
    // The outbox keeps only a run's latest stop.
    await until(() => stops(tap).length > 0 && spool(box).length === 0);
    expect(stops(tap)).toEqual(["four"]);
    expect(record(box, agent.id).run.cue).toMatchObject({ kind: "stopped", transcriptSize: size });
  });

  test("starts Node for a watcher that is stopped or dead, and for another agent", async ({
    launcher,
    agent,
    box,
    expect,
  }) => {
    expect(await launcher.fire(agent.resumed(), "Stop")).toBe(true);
    const [{ pid }] = watchers(box);
    // Stopped inside a transaction, it would keep the hook from replacing it.
    const unlock = lockState(box);
    kill(pid, "SIGSTOP");
    await until(() => /\) T /.test(readFileSync(`/proc/${pid}/stat`, "utf8")));
    unlock();
    expect(await launcher.fire(agent, "Stop")).toBe(true);
    kill(pid);
    await until(() => watchers(box).every((watcher) => watcher.pid !== pid));
    await launcher.fire(agent, "Stop");
    await until(() => offers(box).length === 2 && offers(box).every((name) => !String(name).includes(`.${pid}/`)));
    expect(await launcher.fire(agent, "Stop")).toBe(false);
  });

  test("sees to a hook whose watcher is killed while the launcher reads it", async ({ launcher, agent, tap, box }) => {
    const hook = launcher.start(agent);
    await until(() => box.processes().some(({ command }) => command.startsWith("dd ")));
    const [{ pid }] = watchers(box);
    kill(pid);
    await until(() => !existsSync(`/proc/${pid}`));
    hook.child.stdin.end(agent.payload("Stop", { last_assistant_message: "Done" }));
    await until(() => stops(tap).join() === "Done", "the stop to arrive");
  });

  test("does not wait for stdin to close, whether or not anything comes", async ({
    launcher,
    agent,
    tap,
    box,
    expect,
  }) => {
    launcher.edit("sleep 60", "sleep 0.25");
    const [hook, silent] = [launcher.start(agent), launcher.start(agent)];
    hook.child.stdin.write(agent.payload("Stop", { last_assistant_message: "Done" }));
    expect([(await hook.exited).code, (await silent.exited).code]).toEqual([0, 0]);
    await until(() => stops(tap).join() === "Done");
    expect(box.processes().filter(({ command }) => /^(dd|sleep 0)/.test(command))).toEqual([]);
  });

  test("still notices a new conversation", async ({ launcher, agent, tap, box, expect }) => {
    const next = Object.assign(new Agent(box), { process: agent.process });
    next.write(prompt("Something else"));
    expect(await launcher.fire(next, "UserPromptSubmit")).toBe(true);
    await until(() => tap.ends().length === 1 && tap.starts().length === 2);
    expect(tap.ends()).toMatchObject([{ session_id: agent.id, end_detail: "superseded" }]);
  });

  test("sends nothing that follows a hook from an excluded folder", async ({ launcher, agent, tap, box, expect }) => {
    agent.cwd = join(box.root, "secret");
    mkdirSync(agent.cwd);
    await box.run(["exclude", agent.cwd]);
    const unlock = lockState(box);
    expect(await launcher.fire(agent, "UserPromptSubmit")).toBe(false);
    agent.write(prompt("The secret plan"));
    unlock();
    await until(() => tap.ends().length === 1);
    await quiet(box);
    expect(tap.lines().join()).not.toContain("secret plan");
    expect(record(box, agent.id).excluded).toBe(true);
  });
});
