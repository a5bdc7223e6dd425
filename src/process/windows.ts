import { isCertainlyAbsent, outputOf, type ProcessRow, type ProcessTable } from "./table.ts";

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

const powershell = (script: string): string => outputOf("powershell.exe", ["-NoProfile", "-Command", script]) ?? "";
const cim = (pid?: number): string => `Get-CimInstance Win32_Process${pid ? ` -Filter 'ProcessId=${pid}'` : ""}`;
const CIM_ROW = "'{0} {1} {2} {3}' -f $_.ProcessId, $_.ParentProcessId, $_.CreationDate.ToFileTimeUtc(), $_.Name";
const cimRows = (pid?: number): ProcessRow[] => parseCim(powershell(`${cim(pid)} | ForEach-Object { ${CIM_ROW} }`));

const missing = (pid: number): "absent" | "unknown" => (isCertainlyAbsent(pid) ? "absent" : "unknown");
const words = (text: string): string[] => text.split(/[\s"]+/).filter(Boolean);

// Start times are absolute, so they tell processes of different boots and hosts apart by themselves.
export const windowsTable: ProcessTable = {
  isCheap: false,
  realm: () => ({ host: "", boot: "", namespace: "" }),
  lookup: (pid) => cimRows(pid)[0] ?? missing(pid),
  all: () => cimRows(),
  commandLine: (pid) => words(powershell(`(${cim(pid)}).CommandLine`)),
};
