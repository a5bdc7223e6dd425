import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect } from "vitest";
import { fixture } from "../support/sandbox.ts";
import { test as base } from "../support/test.ts";
import { until } from "../support/until.ts";

/** A server that wants the token "right", and answers every request with `status` while that is set. */
const test = base.extend({
  remote: async ({ box: _ }, use) => {
    const remote = { url: "", status: 0 };
    const server = createServer(({ url, headers }, response) => {
      if (remote.status) return response.writeHead(remote.status).end();
      if (url === "/auth/config") return response.end('{"provider":"workos"}');
      response.writeHead(headers.authorization === "Bearer right" ? 404 : 401).end();
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    remote.url = `http://127.0.0.1:${server.address().port}`;
    await use(remote);
    server.close().closeAllConnections();
  },
});

/** The exit code, and each check's findings as one line. */
async function doctor(box, env = {}) {
  const { code, stdout } = await box.run(["doctor", "--json"], { env });
  const lines = {};
  for (const { check, level, detail, remedy } of JSON.parse(stdout)) {
    lines[check] = `${lines[check] ?? ""}${level}: ${detail}. ${remedy}`;
  }
  return { code, ...lines };
}

const says = (pattern) => expect.stringMatching(pattern);
const claudeFile = (box) => join(box.home, ".claude", "settings.json");

function startSession(box) {
  const transcript_path = fixture("claude", "transcripts", "one-turn.jsonl");
  const input = JSON.stringify({ session_id: "abc", hook_event_name: "SessionStart", transcript_path });
  const agent = box.spawn("sleep", ["600"]);
  return box.run(["hook", "--vendor", "claude"], { input, env: { CLAUDE_PID: String(agent.pid) } });
}

test("a machine with no agent and no tmux has no problem, and is left as it was", async ({ box }) => {
  rmSync(join(box.bin, "tmux"), { force: true });
  const { code, stdout } = await box.run(["doctor"]);
  expect(code).toBe(0);
  expect(stdout).toMatch(/skipped +claude hooks.*ok +server.*ok +token.*ok +backlog.*skipped +tmux.*Install tmux/s);
  expect(existsSync(box.state)).toBe(false);
});

test("hooks go from not installed, through never fired, to seen", async ({ box }) => {
  for (const folder of [".claude", ".codex"]) mkdirSync(join(box.home, folder));
  expect(await doctor(box)).toMatchObject({
    code: 1,
    "codex hooks": says(/^problem: not installed.*lastword install/),
  });
  await box.run(["install"]);
  await startSession(box);
  await until(async () => (await box.json(["ls"]))[0].lines_sent > 0);
  expect(await doctor(box)).toMatchObject({
    code: 0,
    "claude hooks": says(/^ok: installed, last hook seen/),
    "codex hooks": says(/^warning: installed, never fired.*trust/),
    launcher: says(/^ok/),
    server: says(/^ok: built in, answering/),
    token: says(/^ok: accepted/),
  });
});

test.for([
  ["claude hooks", /lacks the hooks for SessionEnd/, (text) => text.replace('"SessionEnd"', '"PreCompact"')],
  ["claude hooks", /Remove "disableAllHooks"/, (text) => text.replace("{", '{"disableAllHooks": true,')],
  ["claude hooks", /another LASTWORD_HOME/, (text) => text.replaceAll("/state/", "/other/")],
  ["claude hooks", /line 1 is not valid JSON/, (text) => `oops${text}`],
])("%s: %s", async ([check, message, damage], { box }) => {
  await box.run(["install", "--vendor", "claude"]);
  box.write(claudeFile(box), damage(readFileSync(claudeFile(box), "utf8")));
  expect(await doctor(box)).toMatchObject({ code: 1, [check]: says(message) });
});

test("a missing launcher, bad settings and a corrupt database are all named in one run", async ({ box }) => {
  await box.run(["install", "--vendor", "claude"]);
  rmSync(join(box.state, "bin"), { recursive: true });
  box.configure({ enabld: false });
  box.write(join(box.state, "state.db"), "not a database ".repeat(100));
  expect(await doctor(box)).toMatchObject({
    code: 1,
    launcher: says(/^problem: .*missing.*lastword install/),
    settings: says(/^problem: .*"enabld" is not a setting/),
    "state.db": says(/^problem: .*corrupt.*Move it aside/),
  });
});

test("a refused token is told from an accepted one, and neither is printed", async ({ box, remote }) => {
  box.configure({ server: { url: remote.url, token: "wrong" } });
  const refused = await doctor(box);
  expect(refused).toMatchObject({ code: 1, server: says(/^ok/), token: says(/^problem: .*refused.*server\.token/) });
  const accepted = await doctor(box, { LASTWORD_TOKEN: "right" });
  expect(accepted).toMatchObject({ code: 0, token: says(/^ok: accepted/) });
  expect(JSON.stringify([refused, accepted])).not.toMatch(/wrong|right/);
});

test("a failing server and the backlog behind it are problems", async ({ box, remote }) => {
  remote.status = 503;
  box.configure({ server: { url: remote.url } });
  await startSession(box);
  await until(async () => /^problem: 1 session undelivered.*503.*lastword recover/.test((await doctor(box)).backlog));
  expect(await doctor(box)).toMatchObject({ code: 1, server: says(/^problem: .*503/) });
});
