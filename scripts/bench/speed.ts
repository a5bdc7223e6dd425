import { appendFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../../test/support/until.ts";
import { type Arena, type Contender, FEW_LINES, type Session } from "./arena.ts";
import { lineAt } from "./lines.ts";
import { median, percentile } from "./meters.ts";
import type { Row } from "./report.ts";

/** A new watcher is still compiling and asking git for a moment after its first lines. */
const WARM_UP_MS = 1000;
/** kcap looks for its agent this often. */
const SLOWEST_POLL_MS = 5000;

export async function killToEnd(arena: Arena): Promise<Row[]> {
  const count = arena.isQuick ? 3 : 20;
  const sample = async (contender: Contender): Promise<number> => {
    const sessions: Session[] = [];
    for (let index = 0; index < count; index++) sessions.push(await contender.open());
    await sleep(WARM_UP_MS);
    // The kills fall at random moments, so at every phase of a poll, and far enough apart not to compete.
    const times: Promise<number>[] = [];
    for (const { agent, received } of sessions) {
      await sleep(500 + (Math.random() * SLOWEST_POLL_MS) / 5);
      const killedAt = performance.now();
      await agent.end("SIGKILL");
      times.push(until(() => received.endedAt, "the end").then((endedAt) => endedAt - killedAt));
    }
    return median(await Promise.all(times));
  };
  const [ours, kcap] = [await sample(await arena.lastword()), await sample(arena.kcap())];
  return [{ measure: `Agent SIGKILL to end POST, median of ${count}`, unit: "ms", ours, kcap, target: 0.1 }];
}

export async function lineLatency(arena: Arena): Promise<Row[]> {
  const count = arena.isQuick ? 60 : 400;
  const sample = async (contender: Contender): Promise<number[]> => {
    const session = await contender.open();
    const appendedAt: number[] = [];
    await sleep(WARM_UP_MS);
    for (let index = 0; index < count; index++) {
      const line = `${lineAt(FEW_LINES + index)}\n`;
      appendedAt.push(performance.now());
      appendFileSync(session.transcript, line);
      await sleep(10 + Math.random() * 60);
    }
    await until(() => session.received.lines === FEW_LINES + count, "the appended lines");
    await contender.close(session);
    return appendedAt.map((at, index) => (session.received.arrivals[FEW_LINES + index] as number) - at);
  };
  const [ours, kcap] = [await sample(await arena.lastword()), await sample(arena.kcap())];
  const row = (percent: number, target: number): Row => ({
    measure: `Line appended to line at the server, p${percent} of ${count}`,
    unit: "ms",
    ours: percentile(ours, percent),
    kcap: percentile(kcap, percent),
    target,
  });
  return [row(50, 0.02), row(99, 0.05)];
}

const TURN_HOOKS = {
  UserPromptSubmit: { prompt: "Why are users logged out after an hour?" },
  Stop: {
    stop_hook_active: false,
    last_assistant_message: "The refresh job compares seconds with milliseconds. ".repeat(20),
  },
};

export async function hookTimes(arena: Arena): Promise<Row[]> {
  const count = arena.isQuick ? 3 : 25;
  const timesOf = (contender: Contender) => ({ contender, times: new Map<string, number[]>() });
  const [ours, launched, bare] = [
    timesOf(await arena.lastword()),
    timesOf(arena.kcap()),
    timesOf(arena.kcap("its binary")),
  ];
  // The first round is not counted: it creates each tool's state and fills the caches.
  for (let round = 0; round <= count; round++) {
    for (const { contender, times } of [ours, launched, bare]) {
      const note = (event: string, ms: number): unknown =>
        times.set(event, round ? [...(times.get(event) ?? []), ms] : []);
      const session = await contender.open();
      note("SessionStart", session.startHookMs);
      for (const [event, fields] of Object.entries(TURN_HOOKS)) {
        await sleep(WARM_UP_MS / 4);
        note(event, await contender.fire(session.agent, event, fields));
      }
      await contender.close(session);
    }
  }
  const row = (event: string, kcap: typeof ours, target: number): Row => ({
    measure: `${event} hook, median of ${count}, ${kcap === bare ? "kcap's native binary" : "kcap as npm installs it"}`,
    unit: "ms",
    ours: median(ours.times.get(event) ?? []),
    kcap: median(kcap.times.get(event) ?? []),
    target,
  });
  return [
    ...Object.keys(TURN_HOOKS).map((event) => row(event, bare, 0.25)),
    row("SessionStart", bare, 1),
    ...["SessionStart", "Stop"].map((event) => row(event, launched, 0.85)),
  ];
}
