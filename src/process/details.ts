// What /proc tells of a running process. Elsewhere it is unknown.

import { readFileSync, readlinkSync } from "node:fs";
import { uptime } from "node:os";
import { attempt } from "../base/errors.ts";
import { namesIn } from "../base/files.ts";
import { procPath } from "../base/platform.ts";
import type { Ancestor } from "./table.ts";

const TICKS_PER_SECOND = 100;

/** The environment that a process was started with, or `fallback` if that cannot be read. */
export function environmentOf(pid: number, fallback: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const entries = attempt(() => readFileSync(procPath(`${pid}/environ`), "utf8"), "").matchAll(/([^\0=]+)=([^\0]*)\0/g);
  const env: NodeJS.ProcessEnv = Object.fromEntries([...entries].map(([, name, value]) => [name, value]));
  return env.HOME ? env : fallback;
}

export function cwdOf(pid: number): string | null {
  return attempt(() => readlinkSync(procPath(`${pid}/cwd`)), null);
}

export function openFilesOf(pid: number): string[] {
  return namesIn(procPath(`${pid}/fd`)).map((fd) => attempt(() => readlinkSync(procPath(`${pid}/fd/${fd}`)), ""));
}

/** When a Linux process started, in milliseconds on today's clock. */
export function startTimeOf({ start }: Ancestor): number {
  return Date.now() - (uptime() - Number(start) / TICKS_PER_SECOND) * 1000;
}
