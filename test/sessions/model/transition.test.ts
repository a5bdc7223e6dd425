import fc from "fast-check";
import { expect, vi } from "vitest";
import { transition } from "../../../src/sessions/model/transition.ts";
import { acknowledge, pendingOf } from "../../../src/sessions/store/outbox.ts";
import { apply, getSession } from "../../../src/sessions/store/sessions.ts";
import { openState } from "../../../src/sessions/store/state-db.ts";
import { test } from "../../support/test.ts";

const realm = { host: "h", boot: "b", namespace: "n" };
const identity = (pid) => ({ ...realm, pid, start: "1" });
const pid = fc.integer({ min: 1, max: 3 });
const subagent = { agentType: "t", agentTranscriptPath: "/s", lastMessage: "" };

const report = fc.oneof(
  fc.constant({ kind: "start", source: "resume", model: null, name: null }),
  fc.constant({ kind: "prompt", byUser: true, name: null }),
  fc.constant({ kind: "stop", lastMessage: "", backgroundTasks: 0, schedules: 0 }),
  fc.constant({ kind: "end", reason: "other" }),
  fc.constantFrom("a", "b").map((agentId) => ({ kind: "subagent_start", agentId, ...subagent })),
  fc.constantFrom("a", "b").map((agentId) => ({ kind: "subagent_stop", agentId, ...subagent })),
);

/** `lag` aims a report at an earlier run, and `jump` moves the clock, backwards too. */
const action = fc.record({
  jump: fc.integer({ min: -50, max: 50 }),
  lag: fc.constantFrom(0, 0, 0, 1),
  what: fc.oneof(
    { weight: 4, arbitrary: fc.record({ type: fc.constant("hook"), pid, report }) },
    fc.record({ type: fc.constant("die"), pid }),
    {
      weight: 4,
      arbitrary: fc.record({
        type: fc.constantFrom("holders_gone", "settled", "crossed", "subagent_settled", "deliver"),
      }),
    },
  ),
});

class World {
  now = 1000;
  /** A slot's process is replaced by a new one when it dies. */
  generation = [0, 0, 0, 0];
  dead = [];

  eventFor({ jump, lag, what }, session) {
    this.now += jump;
    const processIn = (slot) => identity(slot * 1000 + this.generation[slot]);
    const evidence = { realm, gone: [...this.dead], lastAliveAt: this.now, transcriptSize: 1 };
    const run = (session?.run.number ?? 1) - lag;
    if (what.type === "die") {
      this.dead.push(processIn(what.pid));
      this.generation[what.pid]++;
      return null;
    }
    if (what.type === "deliver") return null;
    if (what.type !== "hook") return { type: what.type, run, evidence, agentId: "a", drain: { until: 1, final: true } };
    const agent = { process: processIn(what.pid), sessionLock: null, headless: false, wasGone: false };
    const conversation = { id: this.id, cwd: "/", transcriptPath: "/t" };
    const hook = {
      vendor: "claude",
      report: { ...conversation, ...what.report },
      at: this.now,
      agent,
      server: "s",
      unrecorded: null,
      launch: null,
    };
    return { type: "hook", hook, transcriptPath: "/t", evidence };
  }

  constructor(public id: string) {}
}

test("under any order of events, the server hears one start and one end per run, in order, and no live run is ended", ({
  box,
}) => {
  vi.stubEnv("LASTWORD_HOME", box.state);
  const db = openState();
  let sessions = 0;
  let endsHeard = 0;
  const property = fc.property(fc.array(action, { maxLength: 60, size: "max" }), (actions) => {
    const world = new World(`s${++sessions}`);
    const heard = [];
    const deliver = (entries) => {
      for (const { seq, event } of entries) {
        heard.push(event);
        acknowledge(db, seq);
      }
    };
    const take = (step) => {
      const before = getSession(db, world.id);
      const event = world.eventFor(step, before);
      if (step.what.type === "deliver") deliver(pendingOf(db, world.id).slice(0, 1));
      if (!event) return;
      const untouched = JSON.stringify(before);
      const changed = transition(before, event);
      expect(JSON.stringify(before)).toBe(untouched);
      const after = apply(db, world.id, event);
      expect(after?.rev ?? 0).toBe((before?.rev ?? 0) + (changed ? 1 : 0));
      if (step.lag > 0 && "run" in event) expect(changed).toBeNull();
      if (before?.run.end && after.run.number === before.run.number)
        expect(after.run.end.endedAt).toBe(before.run.end.endedAt);
      if (before && !before.run.end && (after.run.end || after.run.number > before.run.number)) {
        const leaver = event.hook?.report.kind === "end" ? event.hook.agent.process.pid : null;
        const alive = before.run.holders.filter(
          ({ process }) => process.pid !== leaver && !world.dead.some((gone) => gone.pid === process.pid),
        );
        expect(alive).toEqual([]);
      }
    };
    const finale = [
      ...[1, 2, 3].map((slot) => ({ type: "die", pid: slot })),
      { type: "holders_gone" },
      { type: "settled" },
    ];
    for (const step of [...actions, ...finale.map((what) => ({ jump: 0, lag: 0, what }))]) take(step);
    deliver(pendingOf(db, world.id));

    const letters = { start: "S", end: "E", stop: "t", subagent_start: "(", subagent_stop: ")" };
    const story = heard.map(({ kind }) => letters[kind]).join("");
    expect(story).toMatch(/^(S[t()]*E)*$/);
    for (const run of story.split("E")) expect(run.split("(").length).toBe(run.split(")").length);
    if (!getSession(db, world.id)?.crossed) expect(story).toBe("");
    const times = heard.flatMap((event) => event.startedAt ?? event.end?.endedAt ?? []);
    expect(times.every((time, index) => index === 0 || time > times[index - 1])).toBe(true);
    endsHeard += story.split("E").length - 1;
  });
  try {
    fc.assert(property, { seed: 20261225, numRuns: 200 });
  } finally {
    db.close();
    vi.unstubAllEnvs();
  }
  expect(endsHeard).toBeGreaterThan(100);
});
