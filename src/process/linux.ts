import { closeSync, openSync, readdirSync, readFileSync, readlinkSync, readSync } from "node:fs";
import { hostname } from "node:os";
import { attempt, lookFor } from "../base/errors.ts";
import { procPath } from "../base/platform.ts";
import { isCertainlyAbsent, type Lookup, type ProcessRow, type ProcessTable } from "./table.ts";

/** Parses /proc/PID/stat. The name may hold spaces and brackets, so fields are counted from the last bracket. */
export function parseProcStat(text: string): ProcessRow | null {
  const nameEnd = text.lastIndexOf(")");
  const fields = text.slice(nameEnd + 2).split(" ", 20);
  const start = fields[19];
  if (nameEnd < 0 || start === undefined) return null;
  return {
    pid: Number.parseInt(text, 10),
    parentPid: Number(fields[1]),
    groupId: Number(fields[2]),
    name: text.slice(text.indexOf("(") + 1, nameEnd),
    start,
    // A process whose first thread has exited also shows as Z, while its other threads run on.
    zombie: (fields[0] === "Z" || fields[0] === "X") && Number(fields[17]) <= 1,
  };
}

// Every poll reads a stat file; `readFileSync` would allocate 64 KB each time.
const scratch = Buffer.allocUnsafeSlow(1024);

function lookup(pid: number): Lookup {
  try {
    const fd = openSync(procPath(`${pid}/stat`), "r");
    try {
      return parseProcStat(scratch.toString("utf8", 0, readSync(fd, scratch, 0, scratch.length, 0))) ?? "unknown";
    } finally {
      closeSync(fd);
    }
  } catch {
    // With `hidepid`, /proc denies that other users' processes exist. Signal 0 does not.
    return isCertainlyAbsent(pid) ? "absent" : "unknown";
  }
}

const readText = (path: string): string => lookFor(() => readFileSync(path, "utf8"), "");

export const linuxTable: ProcessTable = {
  isCheap: true,
  realm: () => ({
    host: readText("/etc/machine-id").trim() || hostname(),
    boot: readText(procPath("sys/kernel/random/boot_id")).trim(),
    namespace: attempt(() => readlinkSync(procPath("self/ns/pid")), ""),
  }),
  lookup,
  all: () =>
    readdirSync(procPath(""))
      .filter((name) => /^\d+$/.test(name))
      .map((name) => lookup(Number(name)))
      .filter((row) => typeof row !== "string"),
  commandLine: (pid) =>
    readText(procPath(`${pid}/cmdline`))
      .split("\0")
      .filter(Boolean),
};
