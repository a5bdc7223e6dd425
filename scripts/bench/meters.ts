import { readdirSync, readFileSync } from "node:fs";
import { attempt } from "../../src/base/errors.ts";
import type { Sandbox } from "../../test/support/sandbox.ts";

const MS_PER_TICK = 10;

const readProc = (pid: number, file: string): string => readFileSync(`/proc/${pid}/${file}`, "latin1");
const mebibytesOf = (text: string, field: string): number =>
  Number(new RegExp(`^${field}:\\s*(\\d+)`, "m").exec(text)?.[1]) / 1024;

export const peakRss = (pid: number): number => mebibytesOf(readProc(pid, "status"), "VmHWM");
export const pss = (pid: number): number => mebibytesOf(readProc(pid, "smaps_rollup"), "Pss");

/** User and system time since the process began, in milliseconds. */
export function cpuTime(pid: number): number {
  const fields = readProc(pid, "stat")
    .replace(/^.*\) /, "")
    .split(" ");
  return (Number(fields[11]) + Number(fields[12])) * MS_PER_TICK;
}

/** The same, finely enough for an idle process, but without the threads that have exited. */
function threadTime(pid: number): number {
  const timeOf = (thread: string): number => {
    try {
      return Number.parseInt(readProc(pid, `task/${thread}/schedstat`), 10) / 1e6;
    } catch {
      return 0;
    }
  };
  return sum(readdirSync(`/proc/${pid}/task`).map(timeOf));
}

/** Returns a function that gives the CPU time used since now. The fine figure counts only where the coarse one agrees. */
export function startCpuMeter(pid: number): () => number {
  const [coarseStart, fineStart] = [cpuTime(pid), threadTime(pid)];
  return () => {
    const [coarse, fine] = [cpuTime(pid) - coarseStart, threadTime(pid) - fineStart];
    return fine > 0 && Math.abs(coarse - fine) <= 2 * MS_PER_TICK ? fine : coarse;
  };
}

export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

/** By nearest rank. */
export function percentile(values: number[], percent: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil((values.length * percent) / 100) - 1] ?? Number.NaN;
}

export const median = (values: number[]): number => percentile(values, 50);

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** In seconds, and mebibytes at the peak. */
export interface Cost {
  cpu: number;
  wall: number;
  rss: number;
}

/** Runs a command to its end. Its CPU time includes that of what it starts. */
export async function costOf(box: Sandbox, command: string[], env?: Record<string, string>): Promise<Cost> {
  const script = '"$@" >&2 & echo $!; wait $! && times';
  const { output, exited } = box.spawn("bash", ["-c", script, "bash", ...command], { env, input: "" });
  let rss = 0;
  const timer = setInterval(() => {
    rss = attempt(() => peakRss(Number.parseInt(output.stdout, 10)), 0) || rss;
  }, 50);
  const wall = (await timed(() => exited).finally(() => clearInterval(timer))) / 1000;
  if (output.code !== 0) throw new Error(`${command.join(" ")} failed: ${output.stderr.slice(-2000)}`);
  const children = [...output.stdout.matchAll(/(\d+)m([\d.]+)s/g)].slice(2);
  return { cpu: sum(children.map(([, minutes, seconds]) => Number(minutes) * 60 + Number(seconds))), wall, rss };
}
