import { createHash } from "node:crypto";
import { mkdirSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect } from "vitest";
import { identify } from "../../src/process/probe.ts";
import { VENDORS } from "../../src/vendors/index.ts";
import { test } from "../support/test.ts";
import { until } from "../support/until.ts";
import { sampleHook, sampleJson } from "./samples.ts";

const { claude, codex, gemini } = VENDORS;
const UUID = "01a2ac3d-1d0e-7de2-a95a-493d67787774";
const ID = UUID.replaceAll("-", "");
const OTHER_UUID = "01a2ac3d-3835-7af3-a96b-e1c3182acea5";
const hook = { id: ID, cwd: "/p", transcriptPath: null, kind: "end", reason: "other" } as const;

/** Command lines from the hook's parent upwards. Each one's PID is its place, from 1. */
const ancestry = (...commands: (string | string[])[]) =>
  commands.map((command, index) => {
    const commandLine = typeof command === "string" ? command.split(" ") : command;
    const name = basename(commandLine[0]).slice(0, 15);
    return { pid: index + 1, parentPid: index + 2, groupId: 1, start: "1", zombie: false, name, commandLine };
  });

describe("the agent behind a hook", () => {
  test.for([
    ["claude", "life", 149, null],
    ["codex", "life-nd", 501, null],
    ["codex", "daemon", 332, `/home/dev/.codex/thread-writer-locks/${UUID}.lock`],
    ["gemini", "life", 319, null],
  ])("in the recorded %s %s ancestry", ([name, sample, pid, sessionLock]) => {
    const rows = sampleJson(name, `hook-process-${sample}.json`).ancestry.slice(1);
    const ancestors = rows.map((row) => ({ pid: row.pid, name: row.comm, commandLine: row.cmdline.split(" ") }));
    const report = VENDORS[name].readHook(sampleHook(name, "SessionStart.startup"));
    expect(VENDORS[name].findAgent(report, ancestors, {})).toEqual({ pid, headless: false, sessionLock });
  });

  test.for([
    ["claude", ["2.1.358"], 1],
    ["claude", ["bash", "/home/a/.local/share/claude/versions/2.1.358 --resume x"], 2],
    ["claude", ["node /usr/lib/node_modules/@anthropic-ai/claude-code/cli.js"], 1],
    ["claude", ["/bin/sh /tmp/bin/claude"], 1],
    ["claude", ["vim claude", "less /tmp/claude"], null],
    ["claude", ["node a.js", "node b.js", "node c.js", "bash", "claude"], null],
    ["codex", [["sh", "-c", "/s/bin/lastword-hook --vendor codex"], "node /tmp/codex.mjs"], 2],
    ["codex", [["bash", "-lc", "codex"], "/bin/sh /s/bin/lastword-hook --vendor codex"], null],
    ["codex", ["/opt/codex-x86_64-unknown-linux-musl"], 1],
    ["gemini", ["npm exec lastword", "timeout 5 npx", "node --import tsx /tmp/gemini.js"], 3],
    ["gemini", ["node /tmp/other.js gemini"], null],
  ])("of %s under %j is number %s", ([name, commands, pid]) => {
    expect(VENDORS[name].findAgent(hook, ancestry(...commands), {})?.pid ?? null).toBe(pid);
  });

  test("is CLAUDE_PID for Claude Code alone", () => {
    const env = { CLAUDE_PID: "4242", CLAUDE_CODE_ENTRYPOINT: "sdk-cli" };
    expect(claude.findAgent(hook, ancestry("claude"), env)).toEqual({ pid: 4242, headless: true, sessionLock: null });
    expect(claude.findAgent(hook, ancestry("init"), { CLAUDE_PID: "-1" })).toBeNull();
    expect(gemini.findAgent(hook, ancestry("claude"), env)).toBeNull();
  });

  test.for([
    ["codex", "codex -m gpt exec hi", true],
    ["codex", "codex -p exec --no-daemon", false],
    ["gemini", "node /bin/gemini --prompt=hi", true],
    ["gemini", "node /bin/gemini -i hi", false],
  ])("of %s run as `%s` has headless %s", ([name, command, headless]) => {
    expect(VENDORS[name].findAgent(hook, ancestry(command), {}).headless).toBe(headless);
  });

  test("is not a Codex server that keeps no session locks", ({ box }) => {
    const find = () => codex.findAgent(hook, ancestry("codex app-server"), { CODEX_HOME: box.home });
    expect(find()).toBeNull();
    mkdirSync(join(box.home, "thread-writer-locks"));
    expect(find()?.sessionLock).toBe(join(box.home, "thread-writer-locks", `${UUID}.lock`));
  });
});

/** A stand-in that holds `files` open, under a shell that wraps it. */
async function standIn(box, name: string, { files = [], env = {} } = {}) {
  const code = `for (const f of process.argv.slice(2)) require("fs").openSync(f); console.log(process.pid); process.stdin.resume()`;
  const script = box.write(join(box.root, `${name}.js`), code);
  const wrapper = box.spawn("sh", ["-c", 'node "$@"; exit', "sh", script, ...files], { env });
  return { wrapper: wrapper.pid, pid: Number(await until(() => wrapper.output.stdout)) };
}

describe.runIf(process.platform === "linux")("a running agent's conversation", () => {
  test("is in Claude Code's registry, in the agent's own config folder, unless the entry is stale", async ({ box }) => {
    const folder = join(box.root, "elsewhere");
    const { wrapper, pid } = await standIn(box, "claude", { env: { CLAUDE_CONFIG_DIR: folder } });
    const agent = identify(pid);
    const register = (changes) => {
      const entry = { ...sampleJson("claude", "pid-registry.json"), sessionId: UUID, procStart: agent.start };
      box.write(join(folder, "sessions", `${pid}.json`), JSON.stringify({ ...entry, ...changes }));
    };
    const activityWith = (changes) => {
      register(changes);
      return claude.reportedActivity(hook, agent);
    };

    const statuses = ["busy", "shell", "waiting", "idle", "novel"];
    expect(statuses.map((status) => activityWith({ status }))).toEqual(["working", "working", "waiting", "idle", null]);
    expect(claude.findConversation(wrapper, box.env)).toEqual({
      id: ID,
      cwd: "/home/dev/proj",
      transcriptPath: join(folder, "projects", "-home-dev-proj", `${UUID}.jsonl`),
    });
    expect(activityWith({ sessionId: OTHER_UUID })).toBeNull();
    expect(activityWith({ procStart: "1" })).toBeNull();
    expect(claude.findConversation(wrapper, box.env)).toBeNull();
  });

  test("is the rollout that Codex holds open, and not a subagent's or a side conversation's", async ({ box }) => {
    const rollout = (id, extra) =>
      box.write(join(box.home, `rollout-${id}.jsonl`), JSON.stringify({ payload: { id, cwd: "/p", ...extra } }));
    const files = [
      rollout(UUID, {}),
      rollout(OTHER_UUID, { parent_thread_id: UUID }),
      rollout("5e", { attached_thread: true }),
    ];
    const { wrapper } = await standIn(box, "codex", { files });
    expect(codex.findConversation(wrapper, box.env)).toEqual({
      id: ID,
      cwd: "/p",
      transcriptPath: files[0],
      basis: "held",
      left: [],
      beside: [{ id: "5e", cwd: "/p", transcriptPath: files[2] }],
    });
  });

  test("is the chat that Gemini began, unless another Gemini shares its folder", async ({ box }) => {
    const chat = (sessionId, startTime) => {
      const projectHash = createHash("sha256").update(box.project).digest("hex");
      const path = join(box.home, ".gemini/tmp/project/chats", `session-${sessionId}.jsonl`);
      return box.write(path, JSON.stringify({ sessionId, projectHash, startTime }));
    };
    const { wrapper } = await standIn(box, "gemini");
    chat(OTHER_UUID, new Date(0));
    expect(gemini.findConversation(wrapper, box.env)).toBeNull();
    const transcriptPath = chat(UUID, new Date());
    expect(gemini.findConversation(wrapper, box.env)).toEqual({
      id: ID,
      cwd: box.project,
      transcriptPath,
      basis: "guessed",
    });
    await standIn(box, "gemini");
    expect(gemini.findConversation(wrapper, box.env)).toBeNull();
  });
});

test.for([
  ["claude", `.claude/projects/-old/${UUID}.jsonl`, `.claude/projects/-new/${UUID}.jsonl`],
  ["codex", `.codex/sessions/2026/12/25/rollout-1-${UUID}.jsonl`, `.codex/archived_sessions/rollout-1-${UUID}.jsonl`],
  ["gemini", ".gemini/tmp/p/chats/session-2-01a2ac3d.jsonl", ".gemini/tmp/p/chats/session-1-01a2ac3d.jsonl"],
])("%s's transcript is found where it is now", ([name, reported, actual], { box }) => {
  const locate = (transcriptPath, env) => VENDORS[name].locateTranscript({ ...hook, transcriptPath }, env);
  expect(locate(join(box.home, reported), box.env)).toBeNull();
  const path = box.write(join(box.home, actual), JSON.stringify({ sessionId: UUID }));
  expect(locate(join(box.home, reported), { HOME: box.project })).toBe(path);
  expect(locate(null, box.env)).toBe(path);
});

test("Codex's title is the last in its index", ({ box }) => {
  const entries = [UUID, UUID, OTHER_UUID].map((id, index) => JSON.stringify({ id, thread_name: `Title ${index}` }));
  box.write(join(box.home, "session_index.jsonl"), entries.join("\n"));
  const transcriptPath = join(box.home, "sessions/2026/12/25/rollout.jsonl");
  expect(codex.externalTitle({ ...hook, transcriptPath })).toBe("Title 1");
});
