import { basename } from "node:path";
import { isCertainlyAbsent, type ProcessRow, type ProcessTable } from "./table.ts";

/** Parses `ps -o pid=,ppid=,pgid=,state=,lstart=,comm=`, run with TZ=UTC and LC_ALL=C. */
export function parsePs(text: string): ProcessRow[] {
  const row = /^ *(\d+) +(\d+) +(\d+) +(\S+) +(\w{3} +\w{3} +\d+ [\d:]{8} \d{4}) +(.*)$/gm;
  return [...text.matchAll(row)].map(([, pid, parentPid, groupId, state = "", start = "", command = ""]) => ({
    pid: Number(pid),
    parentPid: Number(parentPid),
    groupId: Number(groupId),
    name: basename(command.trim()),
    start,
    zombie: state.startsWith("Z"),
  }));
}

/** Parses lines of `PID PARENT CREATION-TIME NAME`, as `cimRows` has PowerShell print them. */
export function parseCim(text: string): ProcessRow[] {
  return [...text.matchAll(/^(\d+) (\d+) (\d+) (.*?)\r?$/gm)].map(([, pid, parentPid, start = "", name = ""]) => ({
    pid: Number(pid),
    parentPid: Number(parentPid),
    groupId: 0,
    name: name.replace(/\.exe$/i, ""),
    start,
    zombie: false,
  }));
}

function output(program: string, args: string[]): string {
  const { stdout } = process.getBuiltinModule("node:child_process").spawnSync(program, args, {
    encoding: "utf8",
    env: { ...process.env, TZ: "UTC", LC_ALL: "C" },
    timeout: 3000,
    maxBuffer: 16 * 1024 * 1024,
    windowsHide: true,
  });
  return stdout ?? "";
}

const psRows = (selection: string[]): ProcessRow[] =>
  parsePs(output("/bin/ps", [...selection, "-o", "pid=,ppid=,pgid=,state=,lstart=,comm="]));

const powershell = (script: string): string => output("powershell.exe", ["-NoProfile", "-Command", script]);
const cim = (pid?: number): string => `Get-CimInstance Win32_Process${pid ? ` -Filter 'ProcessId=${pid}'` : ""}`;
const CIM_ROW = "'{0} {1} {2} {3}' -f $_.ProcessId, $_.ParentProcessId, $_.CreationDate.ToFileTimeUtc(), $_.Name";
const cimRows = (pid?: number): ProcessRow[] => parseCim(powershell(`${cim(pid)} | ForEach-Object { ${CIM_ROW} }`));

const missing = (pid: number): "absent" | "unknown" => (isCertainlyAbsent(pid) ? "absent" : "unknown");
const words = (text: string): string[] => text.split(/[\s"]+/).filter(Boolean);

// Start times are absolute on both platforms, so they tell processes of different boots and hosts apart by themselves.
// The host name is left out because macOS changes it with the network.
export const macTable: ProcessTable = {
  isCheap: false,
  realm: () => ({ host: "", boot: output("/usr/sbin/sysctl", ["-n", "kern.bootsessionuuid"]).trim(), namespace: "" }),
  lookup: (pid) => psRows(["-p", String(pid)])[0] ?? missing(pid),
  all: () => psRows(["-A"]),
  commandLine: (pid) => words(output("/bin/ps", ["-ww", "-p", String(pid), "-o", "command="])),
};

export const windowsTable: ProcessTable = {
  isCheap: false,
  realm: () => ({ host: "", boot: "", namespace: "" }),
  lookup: (pid) => cimRows(pid)[0] ?? missing(pid),
  all: () => cimRows(),
  commandLine: (pid) => words(powershell(`(${cim(pid)}).CommandLine`)),
};
