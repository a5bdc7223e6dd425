import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { type Client, ID, prompt, reply, serveCommand } from "../server/support.ts";
import type { Sandbox } from "../support/sandbox.ts";
import { test } from "../support/test.ts";
import { until } from "../support/until.ts";
import { PACKAGES, requireIsolation } from "./support/real-agents.ts";

const KCAP = join(PACKAGES, "@kurrent", `kcap-linux-${process.arch}`, "bin", "kcap");
const SUMMARY = "A summary from the stand-in model";

/** kcap sends nothing until a transcript has ten lines. */
const LINES = Array.from({ length: 12 }, (_, n) => (n % 2 ? reply : prompt)(`Add a retry to the uploader, step ${n}.`));
const LAST_LINE = reply("One more line.");

async function setUp(box: Sandbox) {
  requireIsolation();
  const api = await serveCommand(box, ["--no-auth", "--port", "0"], null);
  const transcript = box.write(join(box.home, `${ID}.jsonl`), `${LINES.join("\n")}\n`);
  // kcap asks `claude` for titles and summaries.
  const answer = JSON.stringify({ type: "result", result: SUMMARY, usage: { input_tokens: 1, output_tokens: 1 } });
  box.write(join(box.bin, "claude"), `#!/bin/sh\necho '${answer}'\n`, 0o755);
  const env = { KCAP_URL: api.url, KCAP_TELEMETRY: "0", DO_NOT_TRACK: "1" };
  const kcap = (args: string[], input = "") => box.spawn(KCAP, [...args, "--no-update-check"], { env, input });
  const hook = async (hook_event_name: string, fields: object) => {
    const payload = { session_id: ID, transcript_path: transcript, cwd: box.project, hook_event_name, ...fields };
    const { child } = kcap(["hook", "--claude"], JSON.stringify(payload));
    expect(await until(() => child.exitCode !== null && { code: child.exitCode })).toEqual({ code: 0 });
  };
  return { api, transcript, kcap, hook };
}

const sessionWith = (api: Client, fields: object) =>
  until(async () => expect(await api.session()).toMatchObject(fields) ?? true, JSON.stringify(fields));

test("kcap's hooks record a session, end it, and open it again on a resume", async ({ box }) => {
  const { api, transcript, hook } = await setUp(box);
  await hook("SessionStart", { source: "startup" });
  await sessionWith(api, { status: "active", cwd: box.project, lines: 12 });
  await hook("Notification", { message: "May I?", notification_type: "permission_prompt" });
  await sessionWith(api, { activity: "waiting" });
  await hook("Stop", { stop_hook_active: false });
  await sessionWith(api, { activity: "idle" });
  appendFileSync(transcript, `${LAST_LINE}\n`);
  await hook("SessionEnd", { reason: "prompt_input_exit" });
  await sessionWith(api, { status: "ended", end_reason: "prompt_input_exit", summary: SUMMARY });
  expect(await api.transcript()).toBe(`${[...LINES, LAST_LINE].join("\n")}\n`);
  await hook("SessionStart", { source: "resume" });
  await sessionWith(api, { status: "active", runs: { length: 2 }, lines: 13 });
});

test("kcap's watcher streams a session, and ends it as parent_exited when the agent is killed", async ({ box }) => {
  const { api, transcript, kcap } = await setUp(box);
  const agent = box.spawn("sleep", ["600"]);
  const watcher = kcap(["watch", ID, transcript, "--cwd", box.project, "--parent-pid", String(agent.pid)]);
  await sessionWith(api, { status: "active", lines: 12, title: SUMMARY });
  appendFileSync(transcript, `${LAST_LINE}\n`);
  agent.child.kill("SIGKILL");
  await sessionWith(api, { status: "ended", end_reason: "parent_exited", lines: 13, summary: SUMMARY });
  await until(() => watcher.child.exitCode === 0);
  expect(api.process.output.stderr).not.toContain("Closed a hub link");
});

test("kcap's watcher drains and leaves when someone else ends its session", async ({ box }) => {
  const { api, transcript, kcap } = await setUp(box);
  const watcher = kcap(["watch", ID, transcript, "--cwd", box.project, "--parent-pid", String(process.pid)]);
  await sessionWith(api, { lines: 12 });
  appendFileSync(transcript, `${LAST_LINE}\n`);
  await api.hook("session-end", { reason: "other" });
  expect(await api.session()).toMatchObject({ status: "ended", lines: 13 });
  await until(() => watcher.child.exitCode === 0);
});
