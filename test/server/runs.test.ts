import fc from "fast-check";
import { expect } from "vitest";
import { until } from "../support/until.ts";
import { at, batchOf, type Client, ID, test } from "./support.ts";

const timeline = async (api: Client, id = ID) =>
  (await api.session(id)).runs.map((run) => [run.started_at, run.ended_at, run.end_reason]);

test("a second end changes nothing, and cannot close the next run when it comes again", async ({ api }) => {
  await api.start(0);
  await api.end(10);
  await api.end(25, { reason: "other" });
  await api.start(20);
  await api.end(25, { reason: "other" });
  await api.end(10);
  await api.end(15);
  expect(await timeline(api)).toEqual([
    [at(0), at(10), "parent_exited"],
    [at(20), null, null],
  ]);
});

test("a repeated or late start reopens nothing", async ({ api }) => {
  await api.start(5);
  await api.end(5);
  await api.start(5, { started_at: "2026-01-01T01:00:05.0000000+01:00" });
  await api.start(2, { cwd: "/elsewhere" });
  expect(await api.session()).toMatchObject({ status: "ended", cwd: "/work", runs: { length: 1 } });
});

test("a start that comes after its lines, or after its end, describes that run", async ({ api }) => {
  await api.send(["a"]);
  await api.end(10);
  await api.start(0);
  expect(await timeline(api)).toEqual([[at(0), at(10), "parent_exited"]]);
  expect(await api.session()).toMatchObject({ status: "ended", cwd: "/work" });
});

test("an end that the next start overtook closes its own run", async ({ api }) => {
  await api.start(0);
  await api.start(20);
  await api.end(10);
  expect(await timeline(api)).toEqual([
    [at(0), at(10), "parent_exited"],
    [at(20), null, null],
  ]);
});

test("starts and ends with no times reopen and close, once each", async ({ api }) => {
  for (const name of ["start", "start", "end", "end", "start"]) await api.hook(`session-${name}`, { reason: "clear" });
  expect((await api.session()).runs.map((run) => run.end_reason)).toEqual(["clear", null]);
});

test("any earlier events, replayed at any point, leave the runs as they were", async ({ api }) => {
  let count = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(fc.array(fc.nat(), { maxLength: 3 }), { minLength: 1, maxLength: 6 }), async (steps) => {
      const session_id = `s${count++}`;
      const post = (n: number) => (n % 2 ? api.end(n, { session_id }) : api.start(n, { session_id }));
      for (const [n, replays] of steps.entries()) {
        await post(n);
        for (const replay of replays) await post(replay % (n + 1));
      }
      const starts = [...steps.keys()].filter((n) => n % 2 === 0);
      expect(await timeline(api, session_id)).toEqual(
        starts.map((n) => (n + 1 < steps.length ? [at(n), at(n + 1), "parent_exited"] : [at(n), null, null])),
      );
    }),
    { seed: 6, numRuns: 15 },
  );
});

test("a summary is asked for until its run has one, and finds its run after the next has begun", async ({ api }) => {
  await api.start(0);
  await api.hook("whats-done", { content: "So far." });
  for (const _ of [1, 2]) expect(await api.end(10)).toEqual({ generate_whats_done: true });
  await api.start(20);
  await api.hook("whats-done", { content: "First." });
  expect(await api.end(10)).toEqual({ generate_whats_done: false });
  expect(await api.end(30, { reason: "other", end_detail: "parked" })).toEqual({ generate_whats_done: true });
  await api.hook("whats-done", { content: "First, again.", ended_at: at(10), model: "a-model" });
  expect(await api.session()).toMatchObject({
    end_reason: "other",
    end_detail: "parked",
    runs: [{ summary: "First, again.", summary_model: "a-model" }, { summary: null }],
  });
});

test("someone else's end stops every watcher and waits for their drains; a start waits behind it", async ({
  serve,
}) => {
  const api = await serve({ limits: { drainMs: 600_000 } });
  await api.start(0);
  const [main, subagent] = [await api.link(), await api.link()];
  await main.invoke("WatcherConnect", ID, null);
  await subagent.invoke("WatcherConnect", ID, "a1");
  const end = api.end(10, { reason: "clear" });
  expect(await until(() => subagent.stopReason() && main.stopReason())).toBe("clear");
  const start = api.hook("session-start");
  subagent.socket.terminate();
  await main.invoke("SendTranscriptBatch2", batchOf(["last"]));
  expect(await api.session()).toMatchObject({ status: "active", lines: 1, runs: [{ end_reason: null }] });
  await main.invoke("WatcherDrainComplete", ID, null);
  await Promise.all([end, start]);
  expect((await api.session()).runs.map((run) => run.end_reason)).toEqual(["clear", null]);
});

test("the wait for a drain is bounded, and a repeated end stops nobody", async ({ serve }) => {
  const api = await serve({ limits: { drainMs: 50 } });
  await api.start(0);
  await (await api.link()).invoke("WatcherConnect", ID, null);
  await api.end(10);
  await api.start(20);
  const next = await api.link();
  await next.invoke("WatcherConnect", ID, null);
  await api.end(10);
  await next.invoke("WatcherDrainComplete", ID, null);
  expect(next.stopReason()).toBeUndefined();
  expect((await api.session()).runs.map((run) => run.ended_at)).toEqual([at(10), null]);
});

test("a session is lost 30 minutes after its watcher goes, until its machine comes back", async ({ serve }) => {
  let minutes = 0;
  const api = await serve({ now: () => Date.parse(at(minutes * 60)) });
  await api.start(0);
  const link = await api.link();
  await link.invoke("WatcherConnect", ID, null);
  minutes = 100;
  expect(await api.session()).toMatchObject({ lost: false });
  link.socket.terminate();
  await until(async () => (await api.session()).last_seen_at === at(100 * 60));
  minutes = 129;
  expect(await api.session()).toMatchObject({ lost: false });
  minutes = 130;
  expect(await api.json("/api/sessions?state=lost")).toMatchObject([{ status: "active", lost: true, activity: null }]);
  await (await api.link()).invoke("WatcherConnect", ID, null);
  expect(await api.session()).toMatchObject({ status: "active", lost: false, runs: { length: 1 } });
});
