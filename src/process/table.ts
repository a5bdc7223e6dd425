import { PLATFORM } from "../base/platform.ts";

/** One row of the operating system's process table. */
export interface ProcessRow {
  pid: number;
  parentPid: number;
  /** 0 where the platform has no process groups. */
  groupId: number;
  /** The executable's short name, which a process may have changed. */
  name: string;
  /** Differs between two processes that had the same PID. Independent of the clock and the time zone. */
  start: string;
  zombie: boolean;
  /** Its arguments joined by spaces, where they come with the row. */
  command?: string;
  /** Whether it has a controlling terminal, where that comes with the row. It gives that up as it exits. */
  hasTerminal?: boolean;
}

/** Where a PID means something. */
export interface Realm {
  host: string;
  boot: string;
  namespace: string;
}

/** `absent` is certain. `unknown` is any failure to look. */
export type Lookup = ProcessRow | "absent" | "unknown";

export interface ProcessTable {
  /** Whether `lookup` is cheap enough to poll with. */
  isCheap: boolean;
  realm(): Realm;
  lookup(pid: number): Lookup;
  all(): ProcessRow[];
  /** Empty if it cannot be read. The process's `row`, if it is at hand, may save a look. */
  commandLine(pid: number, row?: ProcessRow): string[];
}

/** Signal 0 delivers nothing. It finds zombies too, so it can only prove absence. */
export function isCertainlyAbsent(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}

/** What a program of the system prints, with times in UTC and in English. Null if it did not run to its end. */
export function outputOf(program: string, args: string[]): string | null {
  const { stdout, status } = process.getBuiltinModule("node:child_process").spawnSync(program, args, {
    encoding: "utf8",
    // Variables such as COMMAND_MODE change what the options of `ps` mean.
    env: PLATFORM === "win32" ? process.env : { PATH: "/usr/sbin:/usr/bin", TZ: "UTC", LC_ALL: "C" },
    timeout: 3000,
    killSignal: "SIGKILL",
    maxBuffer: 16 * 1024 * 1024,
    windowsHide: true,
  });
  return status === null ? null : stdout;
}

export interface Ancestor extends ProcessRow {
  commandLine: string[];
}
