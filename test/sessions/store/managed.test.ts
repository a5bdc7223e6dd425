import { existsSync } from "node:fs";
import { expect, vi } from "vitest";
import { applyManaged, dropUnusedSideFolders, sideFolder } from "../../../src/sessions/store/managed.ts";
import { getSession } from "../../../src/sessions/store/sessions.ts";
import { openState } from "../../../src/sessions/store/state-db.ts";
import { savedEnvironment, saveEnvironment } from "../../../src/supervisor/environment.ts";
import { test as base } from "../../support/test.ts";

const ENV = { API_KEY: "secret" };
const caller = { server: "builtin", realm: { host: "h", boot: "b", namespace: "n" } };

/** A state with the managed session "a", which is one report away from being parked. */
const test = base.extend({
  db: async ({ box }, use) => {
    vi.stubEnv("LASTWORD_HOME", box.state);
    const db = openState(0);
    const setup = { key: "a", ephemeral: false, folder: "/", args: [], caller, used: true, activeAt: 1, inbox: [] };
    saveEnvironment("a", ENV);
    applyManaged(db, "a", { intent: { type: "run", vendor: "claude", name: null, setup, at: 1 } });
    applyManaged(db, "a", { intent: { type: "stop", at: 2 } });
    await use(db);
    db.close();
    vi.unstubAllEnvs();
  },
});

const park = (db) =>
  applyManaged(db, "a", { launch: 0, progress: { type: "gone", at: 3, goneHolders: [], nudge: null } });

test("a saved environment outlasts a rollback, and goes with the commit", ({ db }) => {
  const failing = () => {
    expect(park(db).state).toBe("parked");
    throw new Error("the disk is full");
  };
  expect(() => db.transaction(failing)).toThrow("the disk is full");
  expect([getSession(db, "a").state, savedEnvironment("a")]).toEqual(["stopping", ENV]);
  park(db);
  expect(existsSync(sideFolder("a"))).toBe(false);
});

test("one that a restart is saving at that moment stays", ({ db }) => {
  const rival = openState(0);
  db.transaction(() => {
    db.afterCommit(() => {
      rival.exec("BEGIN IMMEDIATE");
      saveEnvironment("a", { API_KEY: "new" });
    });
    park(db);
  });
  rival.close();
  expect(savedEnvironment("a")).toEqual({ API_KEY: "new" });
});

test("one that a crash has left behind goes at the next sweep", ({ db }) => {
  saveEnvironment("never-committed", ENV);
  dropUnusedSideFolders(db);
  expect([savedEnvironment("a"), savedEnvironment("never-committed")]).toEqual([ENV, null]);
});
