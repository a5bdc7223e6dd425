import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { toAgentId } from "../../src/protocol/ids.ts";
import { Tap } from "../support/tap.ts";
import { until } from "../support/until.ts";
import { test } from "./rig.ts";
import { isAlive } from "./sessions.ts";

test("a live observed session is refused; an ended one can be restarted, removed and purged", async ({ lw, box }) => {
  await lw.ok("install", "--vendor", "claude");
  const { id, terminal, chat } = await lw.observed([]);
  await chat("hello");
  for (const command of [
    ["stop", id],
    ["restart", id],
    ["rm", id],
    ["send", id, "hi"],
    ["hibernate", id],
  ]) {
    expect(await lw.refused(1, ...command)).toContain("observed");
  }
  expect(isAlive(terminal.pid)).toBe(true);
  await terminal.press("/quit", "Enter");
  await lw.reaches(id, "ended");
  await lw.ok("restart", id);
  await lw.say(id, "managed now");
  await lw.ok("rm", id, "--purge");
  expect(await box.json(["ls", "--all"])).toEqual([]);
  expect(await (await lw.server()).json("/api/sessions")).toEqual([]);
  expect(lw.said(id, "prompt")).toEqual(["hello", "managed now"]);
});

test("an agent nested in a managed one is a session of its own", async ({ lw }) => {
  await lw.ok("install", "--vendor", "claude");
  const { id, pid } = await lw.chat("a");
  await lw.command("a", "/nest");
  await until(() => lw.records().find((record) => record.id !== id && !record.managed && record.run.end));
  expect(await lw.row("a")).toMatchObject({ id, pid, state: "running", end_reason: null });
});

test("a parked conversation that the user resumes is observed", async ({ lw }) => {
  await lw.ok("install", "--vendor", "claude");
  const { id } = await lw.chat("a");
  await lw.ok("stop", "a");
  const { terminal } = await lw.observed(["--resume", toAgentId(id)]);
  expect(await lw.row(id)).toMatchObject({ mode: "observed", state: "running", pid: terminal.pid });
});

test("a second holder blocks sleep, is never signalled, and keeps the run open", async ({ lw, box }) => {
  const tap = await Tap.start(box);
  await lw.ok("install", "--vendor", "claude");
  const { id, pid } = await lw.chat("a");
  const { terminal } = await lw.observed(["--resume", toAgentId(id)]);
  expect(await lw.refused(1, "hibernate", "a")).toContain("another process");
  await lw.ok("stop", "a");
  expect(await lw.row(id)).toMatchObject({ mode: "observed", state: "running", pid: terminal.pid, end_reason: null });
  expect(isAlive(pid)).toBe(false);
  await terminal.press("/quit", "Enter");
  await until(() => tap.ends().length === 1);
  tap.close();
});

test("an agent that opens another live session's conversation takes nothing from it", async ({ lw }) => {
  const [a, b] = await Promise.all([lw.chat("a"), lw.chat("b")]);
  await lw.command("a", `/clear ${toAgentId(b.id)}`);
  await until(() => lw.record("a").managed?.launch?.astray);
  expect(await lw.refused(1, "hibernate", "a")).toContain("another process");
  await lw.ok("stop", "a");
  expect([lw.record("a").id, await lw.row("b")]).toMatchObject([a.id, { id: b.id, pid: b.pid, state: "running" }]);
});

test("each run has one start and one end, in order", async ({ lw, box }) => {
  const tap = await Tap.start(box);
  await lw.chat("a");
  await lw.ok("hibernate", "a");
  await lw.say("a", "woken");
  await lw.ok("restart", "a");
  await lw.command("a", "/quit");
  await lw.reaches("a", "parked");
  await lw.ok("restart", "a");
  await lw.ok("rm", "a");
  await until(() => tap.ends().length === 4);
  const endings = tap.ends().map(({ reason, end_detail }) => end_detail ?? reason);
  expect(endings).toEqual(["hibernated", "restarted", "prompt_input_exit", "removed"]);
  expect(tap.story().filter((word) => word !== "lines")).toEqual(Array(4).fill(["start", "end"]).flat());
  tap.close();
});

test("when the server ends a run, supervision goes on and the next hook opens a new one", async ({ lw }) => {
  const { id, pid } = await lw.chat("a");
  await lw.onServer(id, "active");
  await until(async () => (await lw.row("a")).lines_sent === 2);
  await (await lw.server()).hook("session-end/claude", { session_id: id, reason: "other" });
  await until(() => lw.record("a").run.end?.cause === "server");
  await lw.say("a", "again");
  await lw.onServer(id, "active");
  expect(await lw.row("a")).toMatchObject({ state: "running", pid });
});

test.for(["excluded", "paused"])("a session that is %s is supervised, and never sent", async (cause, { lw, box }) => {
  box.configure(cause === "excluded" ? { exclude: [box.project] } : { enabled: false });
  const { id } = await lw.chat("a");
  await lw.ok("hibernate", "a");
  await lw.say("a", "again");
  expect(await lw.row("a")).toMatchObject({ id, state: "running", activity: "idle" });
  await lw.ok("stop", "a");
  await until(() => box.processes().length === 0);
  expect(lw.withState((db) => db.all("SELECT * FROM sqlite_sequence"))).toEqual([]);
  expect(existsSync(join(box.state, "server.json"))).toBe(false);
});
