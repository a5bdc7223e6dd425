import { setTimeout as sleep } from "node:timers/promises";
import { attempt } from "../base/errors.ts";
import { environmentsOf } from "../process/details.ts";
import { probe, processTable } from "../process/probe.ts";
import type { ProcessRow } from "../process/table.ts";
import { readingsOf } from "../process/usage.ts";
import type { Managed } from "../sessions/model/managed/record.ts";
import { LAUNCH_VARIABLE } from "../sessions/model/managed/record.ts";
import type { ManagedSession } from "../sessions/model/managed/session.ts";

const LOOK_EVERY_MS = 50;
const SAMPLE_MS = 400;
/** Two clock ticks. An idle MCP server or language server stays below it. */
const BUSY_CPU_MS = 20;

/** What is left of a launch, as targets for `kill`. Null if its processes cannot be seen from here. */
function targetsOf({ key, launch }: Managed): number[] | null {
  if (!launch?.pane) return [];
  const { wrapper } = launch.pane;
  const liveness = probe(wrapper);
  if (liveness === "unknown") return null;
  const rows = processTable.all().filter(({ zombie }) => !zombie);
  if (rows.length === 0) return null;
  const members = rows.filter(({ groupId }) => groupId === wrapper.pid).map(({ pid }) => pid);
  const known = [launch.program, launch.agent].flatMap((own) => (own && probe(own) === "alive" ? own.pid : []));
  // A group keeps its number while it has members. With its leader gone, they must show that it is still the same group.
  const showsItself = (): boolean =>
    known.some((pid) => members.includes(pid)) ||
    [...environmentsOf(members).values()].some((env) => env[LAUNCH_VARIABLE]?.startsWith(`${key}:`));
  const isOurs = liveness === "alive" || (!members.includes(wrapper.pid) && showsItself());
  const strays = known.filter((pid) => !(isOurs && members.includes(pid)));
  return [...(isOurs ? [-wrapper.pid] : []), ...new Set(strays)];
}

function isGroupGone(managed: Managed): boolean {
  return targetsOf(managed)?.length === 0;
}

/** Signals the launch's whole process group, and returns whether all of it has exited within `waitMs`. */
export async function endGroup(managed: Managed, signal: NodeJS.Signals, waitMs: number): Promise<boolean> {
  for (const target of targetsOf(managed) ?? []) attempt(() => process.kill(target, signal), false);
  for (const deadline = performance.now() + waitMs; !isGroupGone(managed); await sleep(LOOK_EVERY_MS)) {
    if (performance.now() >= deadline) return false;
  }
  return true;
}

/** A process below the agent that is using the CPU, or that cannot be measured. */
export async function busyChildOf(session: ManagedSession): Promise<ProcessRow | undefined> {
  const children = childrenOf(session);
  if (children.length === 0) return undefined;
  const sample = async (): Promise<number[]> => {
    const readings = await readingsOf(children.map(({ pid }) => pid));
    return children.map(({ pid }) => readings.get(pid)?.ctime ?? Number.NaN);
  };
  const before = await sample();
  await sleep(SAMPLE_MS);
  const after = await sample();
  const isAlive = (pid: number): boolean => childrenOf(session).some((child) => child.pid === pid);
  return children.find(({ pid }, index) => !((after[index] ?? 0) - (before[index] ?? 0) < BUSY_CPU_MS) && isAlive(pid));
}

function childrenOf({ vendor, managed: { launch } }: ManagedSession): ProcessRow[] {
  if (!launch?.pane) return [];
  const rows = processTable.all().filter(({ zombie }) => !zombie);
  const leader = launch.pane.wrapper.pid;
  const family = new Set(rows.filter(({ groupId }) => groupId === leader));
  for (const parent of family) for (const row of rows) if (row.parentPid === parent.pid) family.add(row);
  const own = [leader, launch.program?.pid, launch.agent?.pid];
  // Until its first hook, the agent behind a shim is known only by its name.
  const isAgent = (row: ProcessRow): boolean =>
    !launch.agent && row.parentPid === launch.program?.pid && row.name === vendor;
  return [...family].filter((row) => !own.includes(row.pid) && !isAgent(row));
}
