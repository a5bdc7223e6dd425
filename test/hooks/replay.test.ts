// Replays the hooks that the real agents were recorded firing, through the command that `install` writes.
import { once } from "node:events";
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect } from "vitest";
import { VENDORS } from "../../src/vendors/index.ts";
import { fixture } from "../support/sandbox.ts";
import { test } from "../support/test.ts";
import { sampleLines } from "../vendors/samples.ts";
import { endsOf, expectWhole, settled } from "./on-record.ts";

/** For each line on stdin, it fires a hook as an agent would, and prints what came of it. */
const STAND_IN = `
require("readline").createInterface(process.stdin).on("line", (input) => {
  const { status, output } = require("child_process").spawnSync("sh", ["-c", process.env.HOOK], { input });
  console.log(JSON.stringify({ status, printed: output.join("") }));
});`;

type Script = {
  vendor: "claude" | "codex" | "gemini";
  sequence: string;
  /** The samples that a transcript is made of, by a part of its name. Any other is one ordinary turn. */
  transcripts: Record<string, string[]>;
  onDaemon?: boolean;
};

async function replay(box, { vendor, sequence, transcripts, onDaemon }: Script) {
  await box.run(["install", "--vendor", vendor]);
  const { hooks } = JSON.parse(readFileSync(join(box.home, `.${vendor}`, VENDORS[vendor].hookSetup.file), "utf8"));
  const program = box.write(join(box.root, `${vendor}.js`), STAND_IN);
  const steps = readFileSync(fixture(vendor, `hook-sequence-${sequence}.jsonl`), "utf8")
    .replaceAll("/home/dev", box.home)
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .filter(({ payload }) => hooks[payload.hook_event_name]);

  const written = new Map<string, number>();
  function grow(path: string, length?: number) {
    const names = Object.entries(transcripts).find(([part]) => path.includes(part))?.[1] ?? ["one-turn"];
    const lines = names.flatMap((name) => sampleLines(vendor, name));
    mkdirSync(dirname(path), { recursive: true });
    for (let count = written.get(path) ?? 0; count < (length ?? lines.length) && lines.length > 0; count++) {
      appendFileSync(path, `${lines[count % lines.length]}\n`);
      written.set(path, count + 1);
    }
  }

  let agent = null;
  const kill = () => agent?.child.kill("SIGKILL") && agent.exited;
  for (const [index, { payload, transcript_lines }] of steps.entries()) {
    const { hook_event_name: event, transcript_path: path, session_id, source } = payload;
    if (!agent || (!onDaemon && (source === "startup" || source === "resume"))) {
      await kill();
      const args = onDaemon ? ["app-server", "--managed-daemon"] : [];
      agent = box.spawn("node", [program, ...args], { env: { HOOK: hooks[event][0].hooks[0].command } });
    }
    const lock = join(box.home, ".codex", "thread-writer-locks", `${session_id}.lock`);
    if (onDaemon && !existsSync(lock)) box.write(lock, "");
    if (transcript_lines) grow(path, transcript_lines);
    if (event === "SubagentStop" && payload.agent_type) grow(payload.agent_transcript_path);

    agent.child.stdin.write(`${JSON.stringify(payload)}\n`);
    expect(JSON.parse((await once(agent.child.stdout, "data"))[0])).toEqual({ status: 0, printed: "" });

    if (event === "SessionEnd") rmSync(lock, { force: true });
    const next = steps.slice(index + 1).find((step) => step.payload.transcript_path === path);
    if (payload.prompt) grow(path, next?.transcript_lines ?? undefined);
  }
  await kill();

  const sessions = await settled(box);
  const pathOf = (id: string) => [...written.keys()].find((path) => path.replaceAll("-", "").includes(id));
  for (const { session_id: id, subagents, summary } of sessions) {
    await expectWhole(box, id, pathOf(vendor === "gemini" ? id.slice(0, 8) : `${id}.jsonl`));
    for (const { agent_id } of subagents) await expectWhole(box, id, pathOf(agent_id), agent_id);
    expect(summary).toContain("Asked: ");
  }
  return sessions.map((session) => ({
    id: session.session_id.slice(0, 12),
    ends: endsOf(session),
    subagents: session.subagents.map(({ stopped }) => stopped),
  }));
}

describe.runIf(process.platform === "linux")(
  "a recorded working day is on the record, without its empty sessions",
  () => {
    test("Claude Code: a subagent, compaction, /clear, a resume, and a kill", async ({ box }) => {
      const transcripts = {
        "/agent-": ["subagent-child"],
        ab5e8b71: ["compacted"],
        dbadb9b8: ["after-clear", "one-turn"],
        "6b77bd00": ["resumed"],
      };
      expect(await replay(box, { vendor: "claude", sequence: "life", transcripts })).toEqual([
        { id: "ab5e8b719f62", ends: ["clear", "prompt_input_exit"], subagents: [true] },
        { id: "dbadb9b80374", ends: ["prompt_input_exit"], subagents: [] },
        { id: "6b77bd00f37b", ends: ["parent_exited", "parent_exited"], subagents: [] },
      ]);
    });

    test("Codex: the same, where /clear fires no end", async ({ box }) => {
      const transcripts = {
        "01a2ac3c": ["empty"],
        "-1d0e-": ["compacted"],
        "-3835-": ["subagent-child"],
        "-d292-": ["resumed"],
      };
      expect(await replay(box, { vendor: "codex", sequence: "life-nd", transcripts })).toEqual([
        { id: "01a2ac3d1d0e", ends: ["other", "other"], subagents: [true] },
        { id: "01a2ac3d930c", ends: ["other"], subagents: [] },
        { id: "01a2ac3dd292", ends: ["parent_exited", "parent_exited"], subagents: [] },
      ]);
    });

    test("Codex's daemon: five sessions at once in one process", async ({ box }) => {
      const script = {
        vendor: "codex",
        sequence: "daemon",
        transcripts: { "-bd6b-": ["empty"] },
        onDaemon: true,
      } as const;
      expect((await replay(box, script)).map(({ id, ends }) => [id, ...ends])).toEqual([
        ["01a2ac3ef41c", "other", "other", "parent_exited"],
        ["01a2ac3f0a56", "other"],
        ["01a2ac3f2bed", "other"],
        ["01a2ac3f47d3", "other"],
        ["01a2ac3f6842", "other"],
      ]);
    });

    test("Gemini CLI: ends fired three times, and resumes that name a file which is gone", async ({ box }) => {
      const transcripts = {
        "08-09-2b6e2ed3": [],
        "08-09-1-6c005515": [],
        "317aeecf": ["empty"],
        "2b6e2ed3": ["compacted"],
        "6c005515": ["killed-mid-turn"],
      };
      expect(await replay(box, { vendor: "gemini", sequence: "life", transcripts })).toEqual([
        { id: "2b6e2ed3f168", ends: ["clear", "exit"], subagents: [] },
        { id: "4166c02b0c21", ends: ["exit"], subagents: [] },
        { id: "6c0055150a5a", ends: ["parent_exited", "parent_exited"], subagents: [] },
      ]);
    });
  },
);
