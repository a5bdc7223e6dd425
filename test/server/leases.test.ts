// The store's own rules are in store/contract.ts. These are about routes, links and the server's clock.

import { EventEmitter, once } from "node:events";
import { join } from "node:path";
import { expect } from "vitest";
import { storeAt } from "../../src/server/store/engines.ts";
import { until } from "../support/until.ts";
import { at, test as base, ID, OTHER_ID, prompt } from "./support.ts";

const LOST = { status: "ended", end_reason: "other", end_detail: "watcher_lost", presumed: true };
const ACTIVE = { status: "active", end_reason: null, presumed: false, summary: null, runs: { length: 1 } };
const RENEWED = { lease_seconds: 2, renew_seconds: 0.5 };

/** Servers on a clock that the test moves. They start at second 0, and runs at second 1. */
const test = base.extend({
  clock: async ({ box, serve }, use) => {
    const events = new EventEmitter();
    const clock = {
      second: 0,
      isStoreBroken: false,
      /** In one step, as a server that was frozen sees it. Resolves once leases have been judged by the new time. */
      async jump(seconds) {
        clock.second += seconds;
        for (const _ of [1, 2]) await once(events, "sweep");
      },
      async pass(seconds) {
        for (let left = seconds; left > 0; left--) await clock.jump(1);
      },
      async serve(limits = {}) {
        const api = await serve({
          openStore,
          now: () => Date.parse(at(clock.second)),
          limits: { sweepMs: 1, ...limits },
        });
        await clock.pass(1);
        return api;
      },
    };
    async function openStore(options) {
      const store = await storeAt(join(box.root, "server.db"))(options);
      const end = store.endLapsedRuns.bind(store);
      store.endLapsedRuns = (hearing) =>
        (clock.isStoreBroken ? Promise.reject(new Error("full")) : end(hearing)).finally(() => events.emit("sweep"));
      return store;
    }
    await use(clock);
  },
});

async function watch(api, id = ID) {
  const link = await api.link();
  await link.invoke("WatcherConnect", id, null);
  return link;
}

test("a run is ended and summarised when its renewals stop, and the next one takes that back", async ({ clock }) => {
  const api = await clock.serve();
  const renew = (second = 1) => api.hook("lease", { started_at: at(second) });
  expect(await renew()).toEqual({ known: false });
  expect(await api.start(1, RENEWED)).toEqual({ takes_status: true, takes_lease: true, takes_import: true });
  await api.send([prompt("Go")]);
  await clock.pass(1);
  expect([await renew(), await renew(7)]).toEqual([{ known: true }, { known: false }]);
  await clock.pass(1);
  await api.json(`/api/sessions/${ID}/last-line`);
  expect(await api.session()).toMatchObject(ACTIVE);
  await clock.pass(1);
  expect(await api.session()).toMatchObject({ ...LOST, ended_at: at(2) });
  expect(await until(async () => (await api.session()).summary)).toMatch(/^Asked: Go\n.*presumed/s);
  await renew();
  expect(await api.session()).toMatchObject(ACTIVE);
});

test("a bad lease counts as a day, and an unknown cause as none", async ({ clock }) => {
  const api = await clock.serve();
  const bad = [0, -1, "2", null, {}, 1e300];
  for (const [n, lease_seconds] of bad.entries())
    await api.start(1, { session_id: `s${n}`, lease_seconds, renew_seconds: "soon", summary: 3 });
  await clock.pass(3);
  expect(await api.json("/api/sessions?state=active")).toHaveLength(bad.length);
  await api.end(2, { session_id: "s0", end_cause: "meteor" });
  await api.end(2, { session_id: "s1", end_cause: "reboot" });
  expect(await api.session("s0")).toMatchObject({ status: "ended", end_cause: null });
  expect(await api.session("s1")).toMatchObject({ end_cause: "reboot", runs: [{ end_cause: "reboot" }] });
});

test("an open link holds a lease only for a client that promised no renewals", async ({ clock }) => {
  const api = await clock.serve();
  await api.start(1, RENEWED);
  await api.start(1, { session_id: OTHER_ID, lease_seconds: 2 });
  const [frozen, plain] = [await watch(api), await watch(api, OTHER_ID)];
  await clock.pass(9);
  expect([await api.session(), await api.session(OTHER_ID)]).toMatchObject([{ ...LOST, ended_at: at(1) }, ACTIVE]);

  frozen.send({ type: 6 });
  await until(async () => (await api.session()).status === "active");
  plain.socket.terminate();
  await until(async () => (await api.session(OTHER_ID)).last_seen_at === at(10));
  await clock.pass(1);
  expect(await api.session(OTHER_ID)).toMatchObject(ACTIVE);
  await clock.pass(1);
  expect(await api.session(OTHER_ID)).toMatchObject({ ...LOST, ended_at: at(10) });
  expect(frozen.stopReason()).toBeUndefined();

  await api.server.close();
  expect(await (await clock.serve()).session()).toMatchObject({ ...LOST, ended_at: at(10) });
});

test.for(["restarted", "frozen", "unable to write"])(
  "a server that was %s gives watchers time",
  async (how, { clock }) => {
    let api = await clock.serve();
    await api.start(1, { lease_seconds: 6 });
    if (how === "restarted") {
      await api.server.close();
      clock.second += 1000;
      api = await clock.serve();
    } else if (how === "frozen") {
      await clock.jump(1000);
      await clock.pass(1);
    } else {
      clock.isStoreBroken = true;
      await clock.pass(7);
      clock.isStoreBroken = false;
      await clock.jump(0);
      await clock.pass(1);
      expect(api.logged).toEqual([expect.stringContaining("full")]);
    }
    await clock.pass(4);
    expect(await api.session()).toMatchObject(ACTIVE);
    await clock.pass(1);
    expect(await api.session()).toMatchObject({ ...LOST, ended_at: at(1) });
  },
);

test("a server is not abandoned while it owes a summary", async ({ clock }) => {
  const api = await clock.serve({ idleExitMs: 0 });
  await api.end(1);
  expect(api.server.isAbandoned()).toBe(false);
  await clock.jump(59);
  expect(api.server.isAbandoned()).toBe(false);
  await clock.pass(1);
  await until(() => api.server.isAbandoned());
  expect((await api.session()).summary).toMatch(/^Asked: /);
});
