import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { describe } from "vitest";
import { PLATFORM } from "../../src/base/platform.ts";
import { Agent, prompt, quiet, reply, sample, test, watchers } from "../support/agent.ts";
import { ENTRY, kill } from "../support/sandbox.ts";
import { answer } from "../support/tap.ts";
import { until } from "../support/until.ts";

const SILENT = { code: 0, stdout: "", stderr: "" };
const hooksLog = (box) => readFileSync(join(box.state, "logs", "hooks.log"), "utf8");

async function streaming(agent, tap) {
  const before = tap.lines().length;
  await agent.start();
  const lines = agent.write(prompt("Add a retry"));
  await until(() => tap.lines().length === before + 1);
  return lines;
}

describe.concurrent("a hook", () => {
  test("starts one watcher, even four at once", async ({ agent, tap, box, expect }) => {
    const lines = agent.write(...sample("claude", "one-turn"));
    for (const result of await Promise.all([1, 2, 3, 4].map(() => agent.start()))) expect(result).toMatchObject(SILENT);
    await until(() => tap.lines().length >= lines.length);
    expect(watchers(box)).toHaveLength(1);
    expect([tap.story(), tap.lines()]).toEqual([["start", "lines"], lines]);
  });

  test("lets go of every descriptor while the watcher lives, and does not wait for stdin to close", async ({
    agent,
    box,
    expect,
    skip,
  }) => {
    skip(PLATFORM !== "linux", "on a real Mac, Node closes them itself");
    const stdio = Array.from({ length: 41 }, (_, fd) => (fd <= 3 || fd === 40 ? "pipe" : "ignore"));
    const hook = spawn(process.execPath, [ENTRY, "hook", "--vendor", "claude"], {
      stdio,
      env: { ...box.env, CLAUDE_PID: `${agent.pid}` },
    });
    const closed = [1, 2, 3, 40].map((fd) => once(hook.stdio[fd].resume(), "end"));
    hook.stdin.write(agent.payload("SessionStart", { source: "startup" }));
    await Promise.all(closed);
    expect(await until(() => watchers(box)[0])).toMatchObject({ pid: (await agent.row()).watcher_pid });
  });

  test.for([
    ["", "no JSON"],
    ["\u0000 not json", "no JSON"],
    ['{"session_id":"../../x","hook_event_name":"SessionStart"}', "valid session id"],
    [undefined, "no JSON"],
  ])("with the payload %j exits 0 and logs why", async ([input, logged], { box, expect }) => {
    expect(await box.start(["hook", "--vendor", "claude"], { input }).exited).toMatchObject(SILENT);
    expect(hooksLog(box)).toContain(logged);
    expect(await box.json(["ls"])).toEqual([]);
  });

  test("does nothing with LASTWORD_SKIP, a bad vendor, or an end of a session never seen", async ({
    agent,
    tap,
    box,
    expect,
  }) => {
    agent.write(prompt("Add a retry"));
    expect(await agent.hook("SessionStart", {}, { LASTWORD_SKIP: "1" })).toMatchObject(SILENT);
    expect(await box.run(["hook", "--vendor", "../admin"], { input: agent.payload("SessionStart") })).toMatchObject(
      SILENT,
    );
    expect(await agent.hook("SessionEnd", { reason: "other" })).toMatchObject(SILENT);
    expect([await box.json(["ls", "--all"]), watchers(box), tap.calls]).toEqual([[], [], []]);
  });

  test("that ends a session three times, racing the agent's death, gives one end and one summary", async ({
    agent,
    tap,
    box,
    expect,
  }) => {
    await streaming(agent, tap);
    const end = () => agent.hook("SessionEnd", { reason: "prompt_input_exit" });
    await end();
    await Promise.all([end(), agent.die(), end()]);
    await until(() => tap.passed(/whats-done/).length > 0);
    await end();
    await quiet(box);
    expect(tap.ends()).toMatchObject([{ reason: "prompt_input_exit" }]);
    expect(tap.passed(/whats-done/)).toHaveLength(1);
  });

  test("that ends a session leaves time for the line written after it", async ({ agent, tap, box, expect }) => {
    const lines = await streaming(agent, tap);
    await agent.hook("SessionEnd", { reason: "clear" });
    await until(() => readFileSync(join(box.state, "logs", `${agent.id}.log`), "utf8").includes("Run 1 ended"));
    lines.push(...agent.write(reply("Written late")));
    await until(() => tap.ends().length > 0);
    expect([tap.story(), tap.lines()]).toEqual([["start", "lines", "end"], lines]);
  });

  test.for([
    ["a crash that the watcher has not seen yet", "SIGSTOP"],
    ["a crash, while the old end is on its way", "slow end"],
    ["a clean end that is not settled yet", "clean"],
  ])("that resumes after %s puts the old end before the new start", async ([, how], { agent, tap, box, expect }) => {
    const lines = await streaming(agent, tap);
    // Not before its last commit: a watcher that is stopped in a transaction would lock everyone out.
    const oldWatcher = (await agent.rowWhere((row) => row.lines_sent === 1)).watcher_pid;
    const resumed = agent.resumed();
    let isResumed = false;
    if (how !== "slow end") kill(oldWatcher, "SIGSTOP");
    if (how === "clean") await agent.hook("SessionEnd", { reason: "prompt_input_exit" });
    if (how === "slow end")
      tap.onHttp = async ({ name }) => void (/session-end/.test(name) && (await until(() => isResumed)));
    await agent.die();
    if (how === "slow end") await until(() => tap.named(/session-end/).length > 0);
    await resumed.start("resume");
    lines.push(...resumed.write(prompt("Go on")));
    await until(() => watchers(box).some(({ pid }) => pid !== oldWatcher));
    isResumed = true;
    kill(oldWatcher, "SIGCONT");

    await until(() => tap.lines().length === 2 && watchers(box).length === 1);
    expect(watchers(box)[0].pid).not.toBe(oldWatcher);
    await until(() => tap.starts().length === 2);
    expect((await tap.session(agent.id)).status).toBe("active");
    await resumed.die();
    await quiet(box);
    expect(tap.story().filter((word) => word !== "lines")).toEqual(["start", "end", "start", "end"]);
    expect(tap.lines()).toEqual(lines);
  });

  test("that resumes a run which no watcher had looked at still gives that run its start, lines and end", async ({
    agent,
    tap,
    box,
    expect,
  }) => {
    await agent.start();
    kill((await agent.row()).watcher_pid);
    await until(() => watchers(box).length === 0);
    const lines = agent.write(prompt("Add a retry"));
    agent.append('{"type":"assist');
    await agent.die();
    const resumed = agent.resumed();
    await resumed.start("resume");
    lines.push(...resumed.write(prompt("Go on")));
    await resumed.die();
    expect(await resumed.delivered()).toMatchObject({ gaps: 1 });
    expect([tap.story(), tap.lines()]).toEqual([["start", "lines", "end", "start", "lines", "end"], lines]);
  });

  test.for(["connecting", "locked out of the database"])(
    "that resumes while the old watcher is %s keeps the old run's torn line back",
    async (how, { agent, tap, box, expect }) => {
      const lines = await streaming(agent, tap);
      const { watcher_pid } = await agent.rowWhere((row) => row.lines_sent === 1);
      const db = new DatabaseSync(join(box.state, "state.db"), { timeout: 5000 });
      let isHeld = how === "connecting";
      if (isHeld) {
        tap.onHttp = async ({ name }) => void (name.endsWith("negotiate") && (await until(() => !isHeld)));
        tap.cutConnections();
        await until(() => tap.named(/negotiate/).length === 2);
      } else db.exec("BEGIN IMMEDIATE");
      agent.append('{"type":"assist');
      await agent.die();
      const resumed = agent.resumed();
      await resumed.start("resume");
      lines.push(...resumed.write(prompt("Go on")));
      if (!isHeld) await until(() => !watchers(box).some(({ pid }) => pid === watcher_pid));
      isHeld = false;
      db.close();
      await until(() => tap.starts().length === 2 && tap.lines().length === 2);
      expect([tap.story(), tap.lines()]).toEqual([["start", "lines", "end", "start", "lines"], lines]);
    },
  );

  test("from a second holder, or a late one from an earlier run, leaves the live session open", async ({
    agent,
    tap,
    box,
    expect,
  }) => {
    await streaming(agent, tap);
    const headless = agent.resumed();
    await headless.hook("SessionStart", { source: "resume" }, { CLAUDE_CODE_ENTRYPOINT: "sdk-cli" });
    await headless.hook("SessionEnd", { reason: "other" });
    await headless.die();
    await headless.hook("SessionEnd", { reason: "other" });
    expect(await agent.row()).toMatchObject({ state: "running", pid: agent.pid });

    const second = agent.resumed();
    await second.start("resume");
    await agent.die();
    expect(await agent.row()).toMatchObject({ state: "running", pid: second.pid });
    await second.die();
    await quiet(box);
    expect(tap.story()).toEqual(["start", "lines", "end"]);
  });

  test("from a live agent reopens an ended session, and one from a dead agent does not", async ({
    agent,
    tap,
    box,
    expect,
  }) => {
    await streaming(agent, tap);
    await agent.hook("SessionEnd", { reason: "other" });
    await agent.hook("UserPromptSubmit", { prompt: "Still here" });
    await until(() => tap.starts().length === 2);
    await agent.die();
    await agent.delivered();
    await agent.hook("Stop");
    await quiet(box);
    expect(tap.story()).toEqual(["start", "lines", "end", "start", "end"]);
  });

  test("with a new id ends the process's old conversation, and compaction ends nothing", async ({
    agent,
    tap,
    box,
    expect,
  }) => {
    await streaming(agent, tap);
    await agent.start("compact");
    const next = Object.assign(new Agent(box), { process: agent.process });
    await next.start("clear");
    expect(await until(() => tap.ends()[0])).toMatchObject({
      session_id: agent.id,
      reason: "other",
      end_detail: "superseded",
    });
    expect([tap.starts().length, (await next.row()).state]).toEqual([1, "running"]);
  });

  test("heals a dead watcher and follows the transcript's new path", async ({ agent, tap, box, expect }) => {
    const lines = await streaming(agent, tap);
    kill((await agent.rowWhere((row) => row.lines_sent === 1)).watcher_pid);
    await until(() => watchers(box).length === 0);
    const moved = join(box.root, "moved.jsonl");
    renameSync(agent.transcript, moved);
    agent.transcript = moved;
    lines.push(...agent.write(reply("After /cd")));
    await agent.hook("Stop");
    await until(() => tap.passed(/hooks\/stop/).length === 1);
    expect([tap.story(), tap.lines()]).toEqual([["start", "lines"], lines]);
  });

  test("of a headless run delists it after a clean end, and delivers all the same", async ({
    agent,
    tap,
    box,
    expect,
  }) => {
    const env = { CLAUDE_CODE_ENTRYPOINT: "sdk-cli" };
    await agent.hook("SessionStart", { source: "startup" }, env);
    agent.write(...sample("claude", "headless-tool-call"));
    await agent.hook("SessionEnd", { reason: "other" }, env);
    await agent.die();
    await until(async () => (await tap.session(agent.id))?.summary);
    expect(await box.json(["ls", "--all"])).toEqual([]);
  });

  test("streams subagents from the one watcher, and stops them before the end even with no stop hook", async ({
    agent,
    tap,
    box,
    expect,
  }) => {
    await streaming(agent, tap);
    const pathOf = (id) => join(agent.transcript.replace(".jsonl", ""), "subagents", `agent-${id}.jsonl`);
    const lines = sample("claude", "subagent-child");
    for (const agent_id of ["a1", "a2"]) {
      await agent.hook("SubagentStart", { agent_id, agent_type: "general-purpose" });
      agent.append(`${lines.join("\n")}\n`, pathOf(agent_id));
    }
    await agent.hook("SubagentStop", {
      agent_id: "a1",
      agent_type: "general-purpose",
      agent_transcript_path: pathOf("a1"),
    });
    await agent.hook("SubagentStop", { agent_id: "a3", agent_type: "", agent_transcript_path: pathOf("a3") });
    await until(() => tap.passed(/subagent-stop/).length === 1);
    expect(watchers(box)).toHaveLength(1);
    await agent.die();
    await quiet(box);
    expect([tap.lines("a1"), tap.lines("a2")]).toEqual([lines, lines]);
    expect(tap.passed(/subagent-stop|session-end/).map(({ body }) => body.agent_id)).toEqual(["a1", "a2", undefined]);
  });

  test("that finds the database locked loses no end", async ({ agent, tap, box, expect }) => {
    await streaming(agent, tap);
    await agent.rowWhere((row) => row.lines_sent === 1);
    const db = new DatabaseSync(join(box.state, "state.db"), { timeout: 5000 });
    db.exec("BEGIN IMMEDIATE");
    expect(await agent.hook("SessionEnd", { reason: "prompt_input_exit" })).toMatchObject(SILENT);
    expect(hooksLog(box)).toContain("locked");
    await agent.die();
    db.close();
    await until(() => tap.ends().length > 0);
    await quiet(box);
    expect(tap.ends()).toMatchObject([{ reason: "prompt_input_exit" }]);
    expect(readdirSync(join(box.state, "spool"))).toEqual([]);
  });

  test("survives a corrupt database, and its event is taken in once that is moved aside", async ({
    agent,
    tap,
    box,
    expect,
  }) => {
    const path = box.write(join(box.state, "state.db"), "not a database, ".repeat(100));
    agent.write(prompt("Add a retry"));
    expect(await agent.start()).toMatchObject(SILENT);
    expect(await box.run(["ls"])).toMatchObject({ code: 1, stderr: expect.stringMatching(/corrupt.*Move it aside/) });
    await quiet(box);
    rmSync(path);
    await box.run(["recover"]);
    await until(() => tap.lines().length === 1);
  });

  test("in an excluded folder, reached through a link, sends nothing then or later", async ({
    agent,
    tap,
    box,
    expect,
  }) => {
    mkdirSync(join(box.root, "private", "deep"), { recursive: true });
    symlinkSync(join(box.root, "private", "deep"), join(box.root, "link"));
    box.configure({ exclude: [join(box.root, "private")] });
    agent.write(prompt("A secret plan"));
    await agent.hook("SessionStart", { cwd: join(box.root, "link") });
    await agent.hook("UserPromptSubmit", { prompt: "Now in a recorded folder" });
    expect(await (await agent.watch()).exited).toMatchObject({ code: 1, stderr: expect.stringContaining("excluded") });
    expect([await box.json(["ls", "--all"]), watchers(box), tap.calls]).toEqual([[], [], []]);
  });

  test.for(["excluded", "paused"])(
    "ends a recorded session that becomes %s, and sends no more of it",
    async (why, { agent, tap, box, expect }) => {
      const lines = await streaming(agent, tap);
      const cwd = join(box.root, "private");
      box.configure(why === "paused" ? { enabled: false } : { exclude: [cwd] });
      await agent.hook("UserPromptSubmit", { cwd, prompt: "A secret plan" });
      agent.write(prompt("A secret plan"));
      await agent.hook("Stop", { cwd, last_assistant_message: "A secret answer" });
      await until(() => tap.ends().length > 0);
      await quiet(box);
      expect([tap.lines(), tap.ends()]).toMatchObject([lines, [{ reason: "other", end_detail: why }]]);
      expect(JSON.stringify(tap.calls)).not.toMatch(/secret|private/);
    },
  );

  test("that excludes a session also withdraws what an outage has held back", async ({ agent, tap, box, expect }) => {
    const cure = tap.refuse();
    agent.write(prompt("A secret plan"));
    await agent.start();
    await agent.rowWhere((row) => row.title);
    await agent.hook("Stop", { last_assistant_message: "A secret answer" });
    await agent.hook("SubagentStop", { agent_id: "a1", agent_type: "t", last_assistant_message: "A secret finding" });
    box.configure({ exclude: [box.project] });
    await agent.hook("UserPromptSubmit", { prompt: "More" });
    cure();
    await until(() => tap.ends().length > 0);
    await quiet(box);
    expect(tap.story()).toEqual(["start", "subagent-start", "subagent-stop", "end"]);
    expect(JSON.stringify(tap.calls)).not.toContain("secret");
  });

  test("keeps an exclusion in force beside a misspelt setting", async ({ agent, tap, box, expect }) => {
    await streaming(agent, tap);
    box.configure({ exclude: ["/private"], sumary: "off" });
    await agent.hook("UserPromptSubmit", { cwd: "/private", prompt: "A secret plan" });
    expect(await until(() => tap.ends()[0])).toMatchObject({ end_detail: "excluded" });
  });

  test("keeps it in force in a file that is cut short", async ({ agent, tap, box, expect }) => {
    await streaming(agent, tap);
    box.write(join(box.state, "config.json"), '{"exclude": ["/private"], "summ');
    await agent.hook("UserPromptSubmit", { cwd: "/private", prompt: "A secret plan" });
    expect(await until(() => tap.ends()[0])).toMatchObject({ end_detail: "excluded" });
  });

  test("takes no exclusion from half a folder's name", async ({ agent, tap, box, expect }) => {
    await streaming(agent, tap);
    box.write(join(box.state, "config.json"), `{"exclude": ["/private", "${box.root}\n}`);
    await agent.hook("UserPromptSubmit");
    expect(await agent.row()).toMatchObject({ state: "running" });
  });

  test("records under settings with a comment and a trailing comma", async ({ agent, tap, box, expect }) => {
    box.write(join(box.state, "config.json"), '{\n  // Work only.\n  "exclude": ["/private",],\n}');
    await streaming(agent, tap);
    expect(tap.story()).toEqual(["start", "lines"]);
  });

  test("of a headless visitor does not end an unmonitored session", async ({ agent, tap, box, expect }) => {
    agent.write(prompt("Add a retry"));
    box.start(["watch", agent.id, agent.transcript]);
    await until(() => tap.lines().length === 1);
    const env = { CLAUDE_CODE_ENTRYPOINT: "sdk-cli" };
    await agent.hook("SessionStart", { source: "resume" }, env);
    await agent.hook("SessionEnd", { reason: "other" }, env);
    await agent.die();
    expect(await agent.row()).toMatchObject({ state: "running", unmonitored: true });
  });

  test("of a one-shot that cannot be delivered still shows in ls", async ({ agent, tap, box, expect }) => {
    tap.onHttp = (_call, response) => answer(response, 401);
    agent.write(prompt("Add a retry"));
    for (const event of ["SessionStart", "SessionEnd"])
      await agent.hook(event, {}, { CLAUDE_CODE_ENTRYPOINT: "sdk-cli" });
    await agent.die();
    await until(() => watchers(box).length === 0);
    expect(await box.json(["ls"])).toEqual([]);
    expect((await box.run(["ls"])).stdout).toContain(`LASTWORD_URL=${tap.url} lastword recover`);
  });

  test("that ends a turn is not posted once the next has begun", async ({ agent, tap, box, expect }) => {
    await streaming(agent, tap);
    const cure = tap.refuse();
    await agent.hook("Stop");
    await agent.hook("UserPromptSubmit", { prompt: "Go on" });
    agent.write(prompt("Go on"));
    cure();
    await until(async () => tap.lines().length === 2 && (await box.json(["show", agent.id])).receipt.owed.length === 0);
    expect(tap.passed(/hooks\/stop/)).toEqual([]);
  });

  test("of a prompt that dies with the agent, unwritten, is not summed up as a finished turn", async ({
    agent,
    tap,
    expect,
  }) => {
    await streaming(agent, tap);
    await agent.hook("Stop");
    await agent.hook("UserPromptSubmit", { prompt: "Go on" });
    agent.write(reply("The first answer, written late"));
    await agent.die();
    const summary = await until(async () => (await tap.session(agent.id)).summary);
    expect(summary).toMatch(/written late\nThe last turn was cut off before the agent had written it/);
  });

  test("starts no recording on settings that it cannot read, and says why in its log", async ({
    agent,
    box,
    expect,
  }) => {
    box.configure({ exclde: [box.project] });
    expect(await agent.start()).toMatchObject(SILENT);
    expect(hooksLog(box)).toContain('"exclde" is not a setting');
    expect(watchers(box)).toEqual([]);
  });

  test("leaves a watcher that survives the hangup of the agent's process group", async ({
    agent,
    tap,
    box,
    expect,
  }) => {
    agent.write(prompt("Add a retry"));
    const script = 'echo "$1" | CLAUDE_PID=$$ node "$0" hook --vendor claude; exec sleep 600';
    const shell = spawn("sh", ["-c", script, ENTRY, agent.payload("SessionStart")], {
      env: box.env,
      detached: true,
      stdio: "ignore",
    });
    await until(() => tap.lines().length === 1);
    kill(-shell.pid, "SIGHUP");
    expect(await until(() => tap.ends()[0])).toMatchObject({ reason: "parent_exited" });
  });
});
