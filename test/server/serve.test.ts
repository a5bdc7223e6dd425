import { existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { HubConnectionBuilder, LogLevel } from "@microsoft/signalr";
import { expect } from "vitest";
import type { Sandbox } from "../support/sandbox.ts";
import { until } from "../support/until.ts";
import { batchOf, Client, ID, linesOf, serveCommand, TOKEN, test } from "./support.ts";

const address = (box: Sandbox) => JSON.parse(readFileSync(join(box.state, "server.json"), "utf8"));

async function startBuiltin(box: Sandbox, env = {}) {
  const process = box.start(["serve", "--builtin"], { env });
  await until(() => address(box).process.pid === process.pid);
  return Object.assign(new Client(address(box).url, address(box).token), { process });
}

test("Microsoft's client streams a session through the command, from start to summary", async ({ box }) => {
  const api = await serveCommand(box);
  const lines = linesOf("claude", "tool-call");
  const hub = new HubConnectionBuilder()
    .withUrl(`${api.url}/hubs/sessions`, { accessTokenFactory: () => TOKEN })
    .configureLogging(LogLevel.None)
    .build();
  await api.start(0);
  await hub.start();
  expect(await hub.invoke("WatcherConnect", ID, null)).toBe(0);
  await hub.invoke("SendTranscriptBatch2", batchOf(lines));
  await hub.invoke("SendTitle", ID, "A title", null, 0, 0, 0, 0);
  await hub.invoke("WatcherDrainComplete", ID, null);
  await hub.stop();
  expect(await api.end(1)).toEqual({ generate_whats_done: true });
  await api.hook("whats-done", { content: "Done." });
  expect(await api.transcript()).toBe(`${lines.join("\n")}\n`);
  expect(await api.json("/api/sessions")).toMatchObject([
    {
      session_id: ID,
      vendor: "claude",
      title: "A title",
      status: "ended",
      end_reason: "parent_exited",
      summary: "Done.",
    },
  ]);
});

test("the built-in server keeps its own token, in private files, and its port", async ({ box }) => {
  const first = await startBuiltin(box, { LASTWORD_TOKEN: "meant-for-another-server" });
  expect(first.token).toMatch(/^[0-9a-f]{64}$/);
  await first.start(0);
  for (const name of ["server.token", "server.json", "server.db", "server.db-wal"]) {
    expect(statSync(join(box.state, name)).mode & 0o777, name).toBe(0o600);
  }
  first.process.child.kill("SIGKILL");
  await first.process.exited;
  expect(await startBuiltin(box)).toMatchObject({ url: first.url, token: first.token });
});

test("of built-in servers started at once, all but one leave quietly", async ({ box }) => {
  const rivals = [1, 2, 3].map(() => box.start(["serve", "--builtin"]));
  await until(() => address(box) && rivals.filter(({ output }) => output.code !== null).length === 2);
  const losers = rivals.filter(({ pid }) => pid !== address(box).process.pid);
  expect(losers.map(({ output }) => output)).toMatchObject(Array(2).fill({ code: 0, stdout: "", stderr: "" }));
});

test("a foreground server replaces one that started by itself, but not another foreground one", async ({ box }) => {
  const builtin = await startBuiltin(box);
  await builtin.start(0);
  const foreground = await serveCommand(box, [], null);
  expect((await builtin.process.exited).code).toBe(0);
  expect(foreground.url).toBe(builtin.url);
  await until(() => foreground.process.output.stderr.includes(join(box.state, "server.token")));
  expect(foreground.process.output.stdout + foreground.process.output.stderr).not.toContain(builtin.token);

  const second = await box.run(["serve", "--port", "0"]);
  expect(second).toMatchObject({ code: 1, stderr: expect.stringContaining(`running already, at ${builtin.url}`) });
  expect(await builtin.session()).toMatchObject({ status: "active" });
});

test("the built-in server leaves when its home is deleted, and does not bring it back", async ({ box }) => {
  const builtin = await startBuiltin(box);
  await builtin.json("/health");
  rmSync(box.state, { recursive: true });
  expect((await builtin.process.exited).code).toBe(0);
  expect(existsSync(box.state)).toBe(false);
});

test("SIGTERM says goodbye to watchers, commits an end that was waiting, and folds the log in", async ({ box }) => {
  const api = await serveCommand(box);
  await api.start(0);
  const link = await api.link();
  await link.invoke("WatcherConnect", ID, null);
  const events = await api.fetch("/api/events");
  const end = api.end(1);
  await until(() => link.stopReason());
  api.process.child.kill("SIGTERM");
  expect(await end).toEqual({ generate_whats_done: true });
  expect((await api.process.exited).code).toBe(0);
  await events.body?.cancel().catch(() => {});
  await link.closed;
  expect(link.received.at(-1)).toEqual({ type: 7, allowReconnect: true });
  expect(existsSync(join(box.state, "server.db-wal"))).toBe(false);
  expect(await (await serveCommand(box)).session()).toMatchObject({ status: "ended" });
});

test.for([
  [["--no-auth", "--host", "0.0.0.0"], "loopback only"],
  [["--no-auth", "--public-url", "https://lastword.test"], "loopback only"],
  [["--port", "70000"], "0 to 65535"],
  [["--host", ""], "address or a name"],
  [["--public-url", "lastword.test"], "http or https URL"],
] as const)("serve %j is a usage error", async ([args, message], { box }) => {
  expect(await box.run(["serve", ...args])).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});

test("a port in use and a corrupt database are named", async ({ box, api }) => {
  const busy = await box.run(["serve", "--port", String(api.server.port)]);
  expect(busy).toMatchObject({ code: 1, stderr: expect.stringContaining("another program uses that port") });
  box.write(join(box.state, "server.db"), "not a database, and long enough to be looked at".repeat(10));
  expect(await box.run(["serve"])).toMatchObject({ code: 1, stderr: expect.stringContaining("server.db is corrupt") });
});

test("--no-auth asks for nothing, and says so at /auth/config", async ({ box }) => {
  const api = await serveCommand(box, ["--no-auth"], null);
  expect(await api.json("/auth/config")).toEqual({ provider: "None" });
  expect(await (await api.link()).invoke("WatcherConnect", ID, null)).toBe(0);
  expect(address(box)).toMatchObject({ url: api.url, token: null });
});
