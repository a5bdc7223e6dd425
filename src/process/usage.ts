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
  const { default: pidusage } = await import("pidusage");
  const usePs = PLATFORM !== "linux";
  const unique = [...new Set(pids)];
  // One `ps` measures them all. Without it, one process that has gone would fail the others of its batch.
  const batches = (usePs ? [unique] : unique.map((pid) => [pid])).map(async (batch) => {
    for (const reading of Object.values(await pidusage(batch, { usePs }))) readings.set(reading.pid, reading);
  });
  await Promise.race([Promise.allSettled(batches), sleep(TIMEOUT_MS, undefined, { ref: false })]);
  pidusage.clear();
  return readings;
}

/** The memory of each process, and its average use of the CPU since it started. */
export async function usageOf(pids: number[]): Promise<Map<number, Usage>> {
  return new Map(
    [...(await readingsOf(pids))].map(([pid, { cpu, memory }]) => [
      pid,
      { cpuPercent: Number.isFinite(cpu) ? Math.round(cpu * 10) / 10 : 0, memoryBytes: memory },
    ]),
  );
}
