import { setTimeout as sleep } from "node:timers/promises";
import type { Arena, Contender } from "./arena.ts";
import { linesIn } from "./lines.ts";
import { cpuTime, peakRss, pss, startCpuMeter, sum } from "./meters.ts";
import type { Row } from "./report.ts";

/** How much more than its small case a figure may be, and still count as flat. */
const FLAT = 1.25;

/** Long enough for both runtimes to collect the garbage of starting. */
const settle = (arena: Arena): Promise<void> => sleep(arena.isQuick ? 2000 : 15_000);

/** CPU time does not depend on who else is waiting, so all four watchers idle through the same minute. */
export async function idleCpu(arena: Arena): Promise<Row[]> {
  const [seconds, largest] = arena.isQuick ? [10, 30] : [60, 100];
  const lastword = await arena.lastword();
  const watchers: number[] = [];
  for (const megabytes of [largest, 10, 1]) watchers.push((await lastword.open(linesIn(megabytes))).watcher);
  watchers.push((await arena.kcap().open(linesIn(10))).watcher);
  await settle(arena);
  const meters = watchers.map(startCpuMeter);
  await sleep(seconds * 1000);
  const [large = 0, medium = 0, small = 0, kcap = 0] = meters.map((used) => (used() * 60) / seconds);
  const measure = (megabytes: number): string => `Idle CPU a minute, ${megabytes} MB transcript`;
  const flat = { unit: "ms", baseline: { name: "at 1 MB", value: small }, target: FLAT };
  return [
    { measure: measure(10), unit: "ms", ours: medium, kcap, target: 0.07 },
    { measure: measure(10), ours: medium, ...flat },
    { measure: measure(largest), ours: large, ...flat },
  ];
}

/** From the watcher's start until the last line is at the server. */
async function sendBacklog(contender: Contender, megabytes: number): Promise<{ cpu: number; rss: number }> {
  const session = await contender.open(linesIn(megabytes));
  const cost = { cpu: cpuTime(session.watcher) / 1000, rss: peakRss(session.watcher) };
  await contender.close(session);
  return cost;
}

export async function backlog(arena: Arena): Promise<Row[]> {
  const megabytes = arena.isQuick ? 20 : 100;
  const [ours, kcap] = [
    await sendBacklog(await arena.lastword(), megabytes),
    await sendBacklog(arena.kcap(), megabytes),
  ];
  return [
    { measure: `${megabytes} MB backlog, CPU`, unit: "s", ours: ours.cpu, kcap: kcap.cpu, target: 0.45 },
    { measure: `${megabytes} MB backlog, peak RSS`, unit: "MiB", ours: ours.rss, kcap: kcap.rss, target: 0.35 },
  ];
}

export async function hugeBacklog(arena: Arena): Promise<Row[]> {
  const [small, large] = arena.isQuick ? [20, 100] : [100, 1024];
  const lastword = await arena.lastword();
  const baseline = { name: `at ${small} MB`, value: (await sendBacklog(lastword, small)).rss };
  const { rss } = await sendBacklog(lastword, large);
  return [{ measure: `${large} MB backlog, peak RSS`, unit: "MiB", ours: rss, baseline, target: FLAT }];
}

export async function manyWatchers(arena: Arena): Promise<Row[]> {
  const count = arena.isQuick ? 4 : 20;
  const total = async (contender: Contender): Promise<number> => {
    const watchers: number[] = [];
    while (watchers.length < count) watchers.push((await contender.open()).watcher);
    await settle(arena);
    const mebibytes = sum(watchers.map(pss));
    await arena.clear();
    return mebibytes;
  };
  const [ours, kcap] = [await total(await arena.lastword()), await total(arena.kcap())];
  return [{ measure: `${count} hook-started watchers, total PSS`, unit: "MiB", ours, kcap, target: 0.7 }];
}
