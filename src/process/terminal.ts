// When a terminal closes, the kernel takes it from every process that it controlled, before any of them is signalled.
// So the processes are asked and the device is not, whose name goes to the next terminal that opens.

import { readFileSync } from "node:fs";
import { attempt } from "../base/errors.ts";
import { procPath } from "../base/platform.ts";
import type { Identity } from "./identity.ts";
import { probe, remembered } from "./probe.ts";

/** A controlling terminal that a process was seen to have. */
export interface Terminal {
  /** The interactive shell that the process is a job of. Without one, the terminal may close because the process ends. */
  shell: { pid: number; start: string } | null;
}

const EXITING = 0x4;

/** Undefined where that cannot be told. A process gives up its terminal as it exits, so it is not asked then. */
export function hasTerminal(pid: number): boolean | undefined {
  if (remembered) {
    const row = remembered.recall({ pid, start: null });
    return typeof row === "string" ? undefined : row.hasTerminal;
  }
  const stat = attempt(() => readFileSync(procPath(`${pid}/stat`), "utf8"), "");
  const [, , , , terminal, , flags] = stat.slice(stat.lastIndexOf(")") + 2).split(" ", 7);
  return flags === undefined || Number(flags) & EXITING ? undefined : terminal !== "0";
}

/** Whether a holder is alive, and the terminal that it had is gone. */
export function hasLostTerminal({ process, terminal }: { process: Identity; terminal?: Terminal | null }): boolean {
  return !!terminal && hasTerminal(process.pid) === false && probe(process) === "alive";
}

/** Whether the terminal of a process that has died is gone too, which the death of a shell's job does not bring about. */
export function hasShellLostTerminal(process: Identity, { shell }: Terminal): boolean {
  return shell !== null && (hasTerminal(shell.pid) === false || probe({ ...process, ...shell }) === "gone");
}
