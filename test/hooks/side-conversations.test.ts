// Codex starts `/side` and `/fork` with the same hook. The first lines of their rollouts are as 0.177.3 writes them.
import { join } from "node:path";
import { expect, vi } from "vitest";
import { commitHook, prepareHook } from "../../src/hooks/intake.ts";
import { ownIdentity } from "../../src/process/probe.ts";
import { liveSessions } from "../../src/sessions/store/sessions.ts";
import { openState } from "../../src/sessions/store/state-db.ts";
import { test as base } from "../support/test.ts";

const SIDE = { forked_from_id: "main", attached_thread: true, thread_source: "tui_side_chat" };
const FORK = { forked_from_id: "main", thread_source: "user" };
const PROMPT = { kind: "prompt", byUser: true, name: null };
const STOP = { kind: "stop", lastMessage: "", backgroundTasks: 0, schedules: 0 };

const test = base.extend<{ agent }>({
  agent: async ({ box }, use) => {
    vi.stubEnv("LASTWORD_HOME", box.state);
    const db = openState();
    let at = Date.now();
    const pathOf = (id: string) => join(box.home, `rollout-${id}.jsonl`);
    /** Returns the conversations that are open after the hook. */
    const fire = (id: string, detail: object, vendor = "codex") => {
      const report = { id, cwd: "/", transcriptPath: pathOf(id), ...detail };
      const agent = { process: ownIdentity(), sessionLock: null, headless: false, wasGone: false };
      commitHook(db, prepareHook(db, { vendor, report, at: at++, agent, server: "s", unrecorded: null, launch: null }));
      return liveSessions(db)
        .flatMap(({ id, run }) => (run.end ? [] : id))
        .sort();
    };
    const begin = (id: string, source: string, meta?: object, vendor = "codex") => {
      if (meta) box.write(pathOf(id), `${JSON.stringify({ type: "session_meta", payload: { id, ...meta } })}\n`);
      fire(id, { kind: "start", source, model: null, name: null }, vendor);
      return fire(id, PROMPT, vendor);
    };
    await use({ fire, begin });
    db.close();
    vi.unstubAllEnvs();
  },
});

test("side conversations live beside the main one, until each is ended or left", ({ agent }) => {
  agent.begin("main", "startup", {});
  expect(agent.begin("side1", "fork", SIDE)).toEqual(["main", "side1"]);
  agent.begin("side2", "fork", SIDE);
  agent.begin("side3", "resume", SIDE);
  agent.fire("side1", STOP);
  expect(agent.fire("main", PROMPT)).toEqual(["main", "side1", "side2", "side3"]);
  expect(agent.fire("side3", { kind: "end", reason: "other" })).toEqual(["main", "side1", "side2"]);
  expect(agent.begin("new", "clear", {})).toEqual(["new", "side2"]);
});

test.for([
  ["codex", FORK, ["second"]],
  ["codex", undefined, ["main", "second"]],
  ["claude", undefined, ["second"]],
] as const)("a fork by %s with the rollout %j leaves %j open", ([vendor, meta, open], { agent }) => {
  agent.begin("main", "startup", {}, vendor);
  expect(agent.begin("second", "fork", meta, vendor)).toEqual(open);
});
