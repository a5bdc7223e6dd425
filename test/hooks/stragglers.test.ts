// A hook looks at its agent first and commits later. Each test puts the run's end between the two.
import { expect, vi } from "vitest";
import { commitHook, prepareHook } from "../../src/hooks/intake.ts";
import { identify } from "../../src/process/probe.ts";
import { gatherEvidence } from "../../src/sessions/inspect/evidence.ts";
import { endedByLastword } from "../../src/sessions/model/end.ts";
import { newManaged } from "../../src/sessions/model/managed/record.ts";
import { apply, getSession } from "../../src/sessions/store/sessions.ts";
import { openState } from "../../src/sessions/store/state-db.ts";
import { kill, type Sandbox } from "../support/sandbox.ts";
import { test as base } from "../support/test.ts";

const ID = "c1";
const REPORTS = {
  start: { kind: "start", source: "resume", model: null, name: null },
  compact: { kind: "start", source: "compact", model: null, name: null },
  prompt: { kind: "prompt", byUser: true, name: null },
  stop: { kind: "stop", lastMessage: "", backgroundTasks: 0, schedules: 0 },
  end: { kind: "end", reason: "resume" },
};
const OPENERS = ["start", "prompt", "stop"] as const;

class World {
  db = openState();
  now = Date.now();

  constructor(private box: Sandbox) {}

  get session() {
    return getSession(this.db, ID);
  }

  /** The run's number, and whether it is open. */
  get run() {
    return [this.session.run.number, this.session.run.end === null];
  }

  agent(sessionLock: string | null = null, launch: string | null = null) {
    const { pid, exited } = this.box.spawn("sleep", ["600"]);
    const process = identify(pid);
    /** Fires a hook that sees its agent alive, and returns the rest of its work. */
    const begin = (kind: keyof typeof REPORTS) => {
      const report = { id: ID, cwd: "/", transcriptPath: null, ...REPORTS[kind] };
      const agent = { process, sessionLock, headless: false, wasGone: false };
      const hook = { vendor: "claude", report, at: ++this.now, agent, server: "s", unrecorded: null, launch };
      return () => commitHook(this.db, prepareHook(this.db, hook));
    };
    const die = () => {
      kill(pid);
      return exited;
    };
    return { process, begin, die, fire: (kind: keyof typeof REPORTS) => begin(kind)() };
  }

  watcherLooks() {
    const evidence = gatherEvidence(this.db, this.session, null);
    apply(this.db, ID, { type: "holders_gone", run: this.session.run.number, evidence });
  }

  /** Puts the conversation in the hands of a supervisor that is stopping its first launch. */
  manage(program) {
    const { session, now } = this;
    const caller = { server: "s", realm: session.run.realm };
    const setup = { key: ID, ephemeral: false, folder: "/", args: [], caller, used: true, activeAt: now, inbox: [] };
    const launch = { at: now, program, agent: null, firstHookAt: null };
    const stopping = { next: "parked", ending: endedByLastword("parked", now), signalled: true };
    Object.assign(session, { state: "stopping", managed: { ...newManaged(setup), launches: 1, launch, stopping } });
    this.db.run("UPDATE sessions SET record = ?, managed_key = ?", JSON.stringify(session), ID);
  }

  supervisorSeesExit() {
    const progress = { type: "gone", at: ++this.now, goneHolders: [], nudge: null } as const;
    apply(this.db, ID, { type: "managed", event: { progress, launch: 1 } });
  }
}

const test = base.extend<{ world: World }>({
  world: async ({ box }, use) => {
    vi.stubEnv("LASTWORD_HOME", box.state);
    const world = new World(box);
    await use(world);
    world.db.close();
    vi.unstubAllEnvs();
  },
});

test("a process that was found gone opens no run, however many have held the conversation since", async ({ world }) => {
  const [first, second, third] = [world.agent(), world.agent(), world.agent()];
  for (const agent of [first, second]) agent.fire("start");
  const late = [first, second].flatMap((agent) => OPENERS.map(agent.begin));
  const expectUnchanged = (run) => {
    const before = world.session;
    for (const commit of late) commit();
    expect([world.run, world.session]).toEqual([run, before]);
  };
  for (const agent of [first, second]) {
    await agent.die();
    world.watcherLooks();
  }
  expectUnchanged([1, false]);
  third.fire("start");
  expectUnchanged([2, true]);
  third.fire("end");
  expectUnchanged([2, false]);
});

test("after its own end hook, only a process's return opens a run", async ({ world }) => {
  const agent = world.agent();
  agent.fire("start");
  const late = (["compact", "prompt", "stop"] as const).map(agent.begin);
  agent.fire("end");
  for (const commit of late) commit();
  expect(world.run).toEqual([1, false]);

  // As from the spool: it resumed and died before either hook was taken in.
  const [end, resume, secondEnd, stop] = (["end", "start", "end", "stop"] as const).map(agent.begin);
  await agent.die();
  for (const commit of [end, resume, secondEnd, stop]) commit();
  expect(world.run).toEqual([2, false]);
});

test.for(["start", "prompt"] as const)("a daemon that let a session go takes it up with a %s", (kind, { world }) => {
  const daemon = world.agent("/no/such.lock");
  daemon.fire("start");
  world.watcherLooks();
  expect(world.run).toEqual([1, false]);
  daemon.fire(kind);
  expect(world.run).toEqual([2, true]);
});

test("an end that rests on silence keeps nobody out", ({ world }) => {
  const agent = world.agent();
  agent.fire("start");
  apply(world.db, ID, { type: "ended", run: 1, ending: endedByLastword("watcher_lost", world.now) });
  agent.fire("stop");
  expect(world.session.run.end).toBeNull();
});

test("a managed session stays parked, whether or not its agent had been heard from", async ({ world }) => {
  const [program, behindShim] = [world.agent(), world.agent(null, `${ID}:1:1`)];
  program.fire("start");
  world.manage(program.process);
  const late = [program, behindShim].flatMap((agent) => OPENERS.map(agent.begin));
  await Promise.all([program.die(), behindShim.die()]);
  world.supervisorSeesExit();
  const parked = world.session;
  for (const commit of late) commit();
  expect([world.session.state, world.session]).toEqual(["parked", parked]);

  const resumer = world.agent();
  for (const kind of ["start", "end"] as const) resumer.fire(kind);
  for (const commit of late.slice(0, OPENERS.length)) commit();
  expect(world.run).toEqual([2, false]);
});
