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

export async function hookTimes(arena: Arena): Promise<Row[]> {
  const count = arena.isQuick ? 3 : 15;
  const timesOf = (contender: Contender) => ({ contender, SessionStart: [] as number[], Stop: [] as number[] });
  const [ours, launched, bare] = [
    timesOf(await arena.lastword()),
    timesOf(arena.kcap()),
    timesOf(arena.kcap("its binary")),
  ];
  // The first round is not counted: it creates each tool's state and fills the caches.
  for (let round = 0; round <= count; round++) {
    for (const { contender, SessionStart, Stop } of [ours, launched, bare]) {
      const session = await contender.open();
      await sleep(WARM_UP_MS / 4);
      const stopMs = await contender.fire(session.agent, "Stop", {
        stop_hook_active: false,
        last_assistant_message: "Done",
      });
      await contender.close(session);
      if (round === 0) continue;
      SessionStart.push(session.startHookMs);
      Stop.push(stopMs);
    }
  }
  return (["SessionStart", "Stop"] as const).flatMap((event) => {
    const common = { unit: "ms", ours: median(ours[event]) };
    return [
      {
        ...common,
        measure: `${event} hook, median of ${count}, kcap as npm installs it`,
        kcap: median(launched[event]),
        target: 0.85,
      },
      { ...common, measure: `${event} hook, kcap without npm's launcher`, kcap: median(bare[event]) },
    ];
  });
}
