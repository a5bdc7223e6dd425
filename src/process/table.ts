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
  /** Empty if it cannot be read. */
  commandLine(pid: number): string[];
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

export interface Ancestor extends ProcessRow {
  commandLine: string[];
}
