import { expect } from "vitest";
import { until } from "../support/until.ts";
import { batchOf, ID, OTHER_ID, test } from "./support.ts";

test("each stream resumes after its highest line, and lower lines are dropped", async ({ api }) => {
  const link = await api.link();
  expect(await link.invoke("WatcherConnect", ID, null)).toBe(0);
  expect(await api.json("/api/sessions")).toEqual([]);
  await link.invoke("SendTranscriptBatch2", batchOf(["a", "b"], 0, { line_numbers: [0, 4] }));
  await link.invoke("SendTranscriptBatch2", batchOf(["late", "again", "c"], 3));
  await link.invoke("SendTranscriptBatch2", batchOf(["sub"], 0, { agent_id: "a1" }));
  expect(await link.invoke("WatcherConnect", ID, null)).toBe(6);
  expect(await link.invoke("WatcherConnect", ID, "a1")).toBe(1);
  expect(await api.transcript()).toBe("a\nb\nc\n");
  expect(await api.transcript(ID, "?agentId=a1")).toBe("sub\n");
});

test("the older batch method takes its repository as JSON text", async ({ api }) => {
  const repository = JSON.stringify({ owner: "acme", repo_name: "demo", branch: "main", pr_number: null });
  await (await api.link()).invoke("SendTranscriptBatch", ID, null, ["a"], [0], repository, "Codex");
  expect(await api.session()).toMatchObject({ vendor: "codex", repository: "acme/demo", branch: "main", lines: 1 });
});

test("a better title is not replaced by a first one that is sent again", async ({ api }) => {
  const link = await api.link();
  await link.invoke("SendTitle", ID, "First", null, 0, 0, 0, 0);
  expect((await api.session()).title).toBe("First");
  await link.invoke("UpdateTitle", ID, "Better", "a-model", 1, 2, 3, 4);
  await link.invoke("SendTitle", ID, "First", null, 0, 0, 0, 0);
  expect((await api.session()).title).toBe("Better");
});

test("a bad call gets an error that names the mistake, and the link goes on", async ({ api }) => {
  const link = await api.link();
  await expect(link.invoke("WatcherConnect", ID)).rejects.toThrow("takes 2 argument(s), not 1");
  await expect(link.invoke("toString")).rejects.toThrow("Method does not exist");
  await expect(link.invoke("WatcherConnect", "../admin", null)).rejects.toThrow("sessionId must be an id");
  await expect(link.invoke("SendTranscriptBatch2", batchOf(["a"], -1))).rejects.toThrow(
    "line_numbers.0 must be 0 or more",
  );
  expect(await link.invoke("watcherconnect", ID, null)).toBe(0);
});

test.for([
  ["{oops\x1e", "not valid JSON"],
  ["[]\x1e", "must be a JSON object"],
  ['{"type":1,"target":7}\x1e', "needs a target"],
  ['{"type":1,"target":"SendTranscriptBatch2","arguments":[]}\x1e', "takes 1 argument(s)"],
])("the frame %j closes the link with a reason, and nothing after it is taken", async ([text, reason], { api }) => {
  const link = await api.link();
  link.socket.send(
    `${text}${JSON.stringify({ type: 1, target: "SendTranscriptBatch2", arguments: [batchOf(["a"])] })}\x1e`,
  );
  expect(await link.farewell()).toContain(reason);
  expect(await api.json("/api/sessions")).toEqual([]);
});

test("a handshake for another protocol is refused", async ({ api }) => {
  const link = await api.socket();
  link.send({ protocol: "messagepack", version: 1 });
  expect(await link.farewell()).toContain("only JSON");
});

test("an oversize message closes only its own link, whether it comes whole or in pieces", async ({ serve }) => {
  const api = await serve({ limits: { hubMessageBytes: 1024 * 1024 } });
  const [whole, pieces, other] = [await api.link(), await api.link(), await api.link()];
  whole.socket.send("x".repeat(1_100_000));
  for (const _ of [1, 2]) pieces.socket.send("x".repeat(600_000));
  expect(await whole.closed).toBe(1009);
  expect(await pieces.farewell()).toContain("at most 1 MiB");
  expect(await other.invoke("WatcherConnect", OTHER_ID, null)).toBe(0);
});

test("a client that is silent, or never shakes hands, is closed", async ({ serve }) => {
  const api = await serve({ limits: { pingMs: 100, handshakeMs: 2000, hubSilenceMs: 2000 } });
  const [lively, silent, mute] = [await api.link(), await api.link(), await api.socket()];
  lively.socket.on("message", () => lively.send({ type: 6 }));
  expect(await mute.farewell()).toContain("No handshake");
  expect(await silent.farewell()).toContain("Nothing arrived for 2 s");
  expect(silent.received[0]).toEqual({ type: 6 });
  expect(await lively.invoke("WatcherConnect", ID, null)).toBe(0);
});

test("a client that never reads its answers is cut off", async ({ serve }) => {
  const api = await serve({ limits: { unreadBytes: 1024 } });
  const link = await api.link();
  link.socket.pause();
  const call = JSON.stringify({ type: 1, invocationId: "i".repeat(200), target: "t".repeat(100), arguments: [] });
  await until(() => {
    link.socket.send(`${call}\x1e`.repeat(3000));
    return api.logged.join().includes("does not read its answers");
  });
  link.socket.resume();
  await link.closed;
  expect(await (await api.link()).invoke("WatcherConnect", ID, null)).toBe(0);
});

test("connections, and streams on one connection, are limited", async ({ serve }) => {
  const api = await serve({ limits: { hubLinks: 1, streamsPerLink: 1 } });
  const link = await api.link();
  await expect(api.socket()).rejects.toThrow("503");
  await link.invoke("WatcherConnect", ID, null);
  await link.invoke("WatcherConnect", ID, null);
  await expect(link.invoke("WatcherConnect", OTHER_ID, null)).rejects.toThrow("at most 1 streams");
});
