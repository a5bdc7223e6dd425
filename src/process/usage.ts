import { setTimeout as sleep } from "node:timers/promises";
import type { Status } from "pidusage";
import { PLATFORM } from "../base/platform.ts";

export interface Usage {
  cpuPercent: number;
  memoryBytes: number;
}

const TIMEOUT_MS = 2000;

/** pidusage's readings of those processes that can be measured. It takes a zombie for alive, so this is never a test of life. */
export async function readingsOf(pids: number[]): Promise<Map<number, Status>> {
  const readings = new Map<number, Status>();
  if (pids.length === 0) return readings;
  // Without `getconf`, as in a slim image, it uses the usual values, and would also print a stack trace.
  process.env.PIDUSAGE_SILENT = "1";
  const { default: pidusage } = await import("pidusage");
  const usePs = PLATFORM !== "linux";
  const unique = [...new Set(pids)];
  // One `ps` measures them all. Without it, one process that has gone would fail the others of its batch.
  const batches = usePs ? [unique] : unique.map((pid) => [pid]);
  const measure = async (batch: number[]): Promise<void> => {
    for (const reading of Object.values(await pidusage(batch, { usePs }))) readings.set(reading.pid, reading);
  };
  // Each call that begins before the first has finished runs `getconf` twice.
  const all = Promise.allSettled(batches.slice(0, 1).map(measure)).then(() =>
    Promise.allSettled(batches.slice(1).map(measure)),
  );
  await Promise.race([all, sleep(TIMEOUT_MS, undefined, { ref: false })]);
  pidusage.clear();
  return readings;
}

/** The memory of each process, and its average use of the CPU since it started. On Linux, pidusage's own first figure is 0. */
export async function usageOf(pids: number[]): Promise<Map<number, Usage>> {
  return new Map(
    [...(await readingsOf(pids))].map(([pid, { ctime, elapsed, memory }]) => [
      pid,
      { cpuPercent: elapsed > 0 ? Math.round((ctime / elapsed) * 1000) / 10 : 0, memoryBytes: memory },
    ]),
  );
}
