import { setTimeout as sleep } from "node:timers/promises";
import { PLATFORM } from "../base/platform.ts";

export interface Usage {
  cpuPercent: number;
  memoryBytes: number;
}

const TIMEOUT_MS = 2000;

/**
 * The CPU and memory of those processes that can be measured. The first reading of a process is its average since it started.
 * pidusage takes a zombie for alive, so this is never a test of life.
 */
export async function usageOf(pids: number[]): Promise<Map<number, Usage>> {
  const usages = new Map<number, Usage>();
  if (pids.length === 0) return usages;
  const { default: pidusage } = await import("pidusage");
  const readings = [...new Set(pids)].map(async (pid) => {
    const { cpu, memory } = await pidusage(pid, { usePs: PLATFORM !== "linux" });
    usages.set(pid, { cpuPercent: Number.isFinite(cpu) ? Math.round(cpu * 10) / 10 : 0, memoryBytes: memory });
  });
  await Promise.race([Promise.allSettled(readings), sleep(TIMEOUT_MS, undefined, { ref: false })]);
  pidusage.clear();
  return usages;
}
