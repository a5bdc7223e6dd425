import { closeSync, openSync, readSync } from "node:fs";
import { procPath } from "../base/platform.ts";
import type { Identity } from "./identity.ts";
import { poll } from "./probe.ts";

const CLOSING_BRACKET = 0x29;
const DEAD_STATES = [0x5a, 0x58];
/** Up to the state: the PID, and a name of at most 64 bytes in brackets. */
const head = new Uint8Array(96);

/**
 * The cheapest test of whether a process may have died, for polling several times a second. It decides nothing:
 * on a yes, the caller probes. On Linux it reads one descriptor, which stays with the process if its PID is reused.
 */
export class ExitCheck {
  private readonly identity: Identity;
  private readonly fd: number | null;

  constructor(identity: Identity) {
    this.identity = identity;
    this.fd = openStat(identity);
  }

  mayHaveExited(): boolean {
    if (this.fd === null) return poll(this.identity) === "gone";
    try {
      const length = readSync(this.fd, head, 0, head.length, 0);
      return DEAD_STATES.includes(head[head.lastIndexOf(CLOSING_BRACKET, length - 1) + 2] ?? 0);
    } catch {
      return true;
    }
  }

  close(): void {
    if (this.fd !== null) closeSync(this.fd);
  }
}

function openStat(identity: Identity): number | null {
  try {
    const fd = openSync(procPath(`${identity.pid}/stat`), "r");
    if (poll(identity) === "alive") return fd;
    closeSync(fd);
  } catch {
    // Not Linux, or nothing there to read.
  }
  return null;
}
