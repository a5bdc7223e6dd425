// What Linux and macOS tell of a running process. On macOS each answer takes a subprocess or two.

import { readFileSync, readlinkSync } from "node:fs";
import { uptime } from "node:os";
import { attempt } from "../base/errors.ts";
import { namesIn } from "../base/files.ts";
import { PLATFORM, procPath } from "../base/platform.ts";
import { macEnvironments, macOpenFiles } from "./mac.ts";
import type { ProcessRow } from "./table.ts";

const TICKS_PER_SECOND = 100;
const IS_MAC = PLATFORM === "darwin";

/** By how much `startTimeOf` may be early. */
export const START_PRECISION_MS = IS_MAC ? 1000 : 50;

/** The environments that processes were started with. One that cannot be read is empty or left out. */
export function environmentsOf(pids: number[]): Map<number, NodeJS.ProcessEnv> {
  if (IS_MAC && pids.length > 0) return macEnvironments(pids);
  return new Map(
    pids.map((pid) => {
      const block = attempt(() => readFileSync(procPath(`${pid}/environ`), "utf8"), "");
      return [
        pid,
        Object.fromEntries([...block.matchAll(/([^\0=]+)=([^\0]*)\0/g)].map(([, name, value]) => [name, value])),
      ];
    }),
  );
}

/** The environment that a process was started with, or `fallback` if that cannot be read. */
export function environmentOf(pid: number, fallback: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const env = environmentsOf([pid]).get(pid);
  return env?.HOME ? env : fallback;
}

export function cwdOf(pid: number): string | null {
  if (IS_MAC) return macOpenFiles(pid, "cwd")[0] ?? null;
  return attempt(() => readlinkSync(procPath(`${pid}/cwd`)), null);
}

export function openFilesOf(pid: number): string[] {
  if (IS_MAC) return macOpenFiles(pid);
  return namesIn(procPath(`${pid}/fd`)).map((fd) => attempt(() => readlinkSync(procPath(`${pid}/fd/${fd}`)), ""));
}

/** When a process started, in milliseconds on today's clock. */
export function startTimeOf({ start }: Pick<ProcessRow, "start">): number {
  if (IS_MAC) return Date.parse(`${start} UTC`);
  return Date.now() - (uptime() - Number(start) / TICKS_PER_SECOND) * 1000;
}
