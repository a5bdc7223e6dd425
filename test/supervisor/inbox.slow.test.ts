import { expect, vi } from "vitest";
import type { ManagedSession } from "../../src/sessions/model/managed/session.ts";
import { obstacleToTyping } from "../../src/supervisor/readiness.ts";
import { kill } from "../support/sandbox.ts";
import { until } from "../support/until.ts";
import { test } from "./rig.ts";

test("a message stays text", async ({ lw }) => {
  await lw.chat("a");
  const texts = [
    "--help",
    "$(touch x); `y` #{pane_id} ;",
    "C-c",
    "two\nlines\tand ünïcödé",
    "/etc/hosts is odd",
    "x".repeat(100_000),
  ];
  for (const text of texts) await lw.ok("send", "a", text);
  await lw.ok("send", "a", "!rm nothing");
  await lw.ok("send", "a", "\x1b[201~\r\x03end");
  await lw.answered("a", "end");
  expect(lw.said("a", "prompt")).toEqual(["hello a", ...texts, " !rm nothing", "\ufffd[201~\n\ufffdend"]);
  expect(await lw.refused(2, "send", "a", " ")).toContain("empty");
});

test("a message that the agent dropped is typed again, and one that it rewrote is not", async ({ lw }) => {
  await lw.chat("a");
  lw.set("deaf");
  await lw.ok("send", "a", "once");
  expect(await lw.row("a")).toMatchObject({ activity: "working" });
  await lw.answered("a", "once");
  lw.set("rewrite", "[Image #1]");
  await lw.say("a", "cat.png");
  expect(lw.said("a", "prompt")).toEqual(["hello a", "once", "[Image #1]"]);
});

test("a slash command that Gemini leaves in its input line gets another Enter, and is run once", async ({ lw }) => {
  await lw.ok("install", "--vendor", "gemini");
  const { id } = await lw.chat("a", "gemini");
  lw.set("drops-enter");
  await lw.command("a", "/clear");
  expect(lw.record("a").id).not.toBe(id);
  await lw.say("a", "anew");
  expect([lw.said("a", "prompt"), lw.records().length]).toEqual([["anew"], 2]);
});

test("a message that is recorded in an unknown format is not typed again", async ({ lw }) => {
  await lw.chat("a");
  lw.set("new-format");
  await lw.say("a", "once");
  expect(lw.said("a", "reply")).toEqual(["Answer to: hello a", "Answer to: once"]);
});

test("an agent that was frozen gets a message once, however often it was typed", async ({ lw }) => {
  const { pid } = await lw.chat("a");
  kill(pid, "SIGSTOP");
  await lw.ok("send", "a", "once");
  await until(() => lw.record("a").managed?.inbox[0].typed?.pastes === 2);
  kill(pid, "SIGCONT");
  await lw.say("a", "last");
  expect(lw.said("a", "prompt")).toEqual(["hello a", "once", "last"]);
});

test("a successor looks in the transcript before it types a message again", async ({ lw }) => {
  await lw.chat("a");
  const gate = lw.gate("prompt");
  await lw.ok("send", "a", "once");
  await gate.reached();
  await lw.killWatchers();
  gate.open();
  await until(() => lw.said("a", "reply").length === 2);
  await lw.ok("restart", "a");
  await lw.say("a", "last");
  expect(lw.said("a", "prompt")).toEqual(["hello a", "once", "last"]);
});

test("nothing is typed into a dialog or a permission prompt", async ({ lw, box }) => {
  await lw.ok("install", "--vendor", "codex");
  lw.set("dialog");
  const dialog = lw.gate("dialog");
  expect(await lw.ok("run", "--name", "a", "codex")).toContain("review dialog");
  await dialog.reached();
  const look = lw.gate("after-capture-pane");
  await lw.ok("send", "a", "hello");
  await look.reached();
  look.open();
  await lw.chat("b");
  await lw.command("b", "/ask");
  await until(() => lw.record("b").run.cue?.kind === "asking");
  await lw.ok("send", "b", "yes");
  expect((await box.run(["show", "b"])).stdout).toContain("waiting for an answer");
  expect(["a", "b"].map((name) => lw.record(name).managed?.inbox[0].typed)).toEqual([null, null]);
  dialog.open();
  await lw.answered("a", "hello");
});

test("an agent whose hooks are not trusted is followed by its transcript", async ({ lw }) => {
  expect(await lw.refused(1, "run", "codex")).toMatch(/lastword install --vendor codex.*review dialog/);
  expect(lw.records()).toEqual([]);
  await lw.ok("install", "--vendor", "codex");
  lw.set("untrusted");
  const { id } = await lw.chat("a", "codex");
  await lw.ok("hibernate", "a");
  await lw.say("a", "again");
  expect(lw.said("a", "prompt")).toEqual(["hello a", "again"]);
  expect(lw.launches().map((launch) => launch.id.replaceAll("-", ""))).toEqual([id, id]);
});

test("a resumed Gemini gets no message until it has loaded the conversation", async ({ lw }) => {
  await lw.ok("install", "--vendor", "gemini");
  await lw.chat("a", "gemini");
  await lw.ok("hibernate", "a");
  const load = lw.gate("load");
  await lw.ok("send", "a", "again");
  await load.reached();
  const { session, greetedAt } = await until(() => {
    const greetedAt = lw.record("a").managed?.launch?.firstHookAt;
    return greetedAt && { session: lw.record("a") as ManagedSession, greetedAt };
  });
  vi.setSystemTime(greetedAt + 1000);
  expect(obstacleToTyping(session)).toContain("not finished starting");
  vi.useRealTimers();
  load.open();
  await lw.answered("a", "again");
});
