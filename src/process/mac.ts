// macOS tells of its processes through programs. Each option here means the same to Linux's `ps` and `lsof`, which
// is what tests run.

import { existsSync } from "node:fs";
import { isCertainlyAbsent, outputOf, type ProcessRow, type ProcessTable } from "./table.ts";

/** Both the name and the command may hold spaces, so they stand at either end of the columns that cannot. */
const COLUMNS = "ucomm=,pid=,ppid=,pgid=,tty=,state=,lstart=,command=";
const ROW = /^(.{0,32}?) +(\d+) +(\d+) +(\d+) +(\S+) +(\S+) +(\w{3} +\w{3} +\d+ [\d:]{8} \d{4}) *(.*)$/gm;
const MAX_WORDS_IN_PATH = 12;

export function parsePs(text: string): ProcessRow[] {
  return [...text.matchAll(ROW)].map(
    ([, name = "", pid, parentPid, groupId, tty = "", state = "", start = "", command]) => ({
      pid: Number(pid),
      parentPid: Number(parentPid),
      groupId: Number(groupId),
      name,
      start,
      zombie: state.startsWith("Z"),
      hasTerminal: state.includes("E") || state.startsWith("Z") ? undefined : !tty.startsWith("?"),
      command,
    }),
  );
}

/** `ps` joins arguments with bare spaces. This puts paths together again; any other argument stays in pieces. */
export function splitCommand(command: string, exists: (path: string) => boolean = existsSync): string[] {
  const words = command.split(" ");
  const found: string[] = [];
  for (let index = 0; index < words.length; ) {
    const length = wordsInPath(words.slice(index, index + MAX_WORDS_IN_PATH), exists);
    found.push(words.slice(index, index + length).join(" "));
    index += length;
  }
  return found.filter(Boolean);
}

/** How many of these words are one path: the most that name something on disk. */
function wordsInPath([word = "", ...rest]: string[], exists: (path: string) => boolean): number {
  const first = word.replace(/^--[\w-]+=/, "");
  if (!first.includes("/")) return 1;
  const next = rest.findIndex((other) => /^(\.{0,2}\/|--?\w)/.test(other));
  const words = [first, ...(next < 0 ? rest : rest.slice(0, next))];
  if (words.length === 1) return 1;
  const onDisk = first.startsWith("/")
    ? words.findLastIndex((_, last) => exists(words.slice(0, last + 1).join(" ")))
    : -1;
  // Its spelling must do for a path that is relative, deleted by an upgrade, or not ASCII, which `ps` escapes.
  const script = words.findIndex((part) => /\/.*\.[cm]?js$/.test(part));
  const isWhole = (part: string, index: number): boolean => part.includes("/") && (script < 0 || index <= script);
  const spelt = words.findLastIndex(isWhole);
  const isCutShort = onDisk >= 0 && onDisk < spelt && exists(`${words.slice(0, onDisk + 1).join(" ")}/`);
  return (onDisk < 0 || isCutShort ? spelt : onDisk) + 1;
}

const psRows = (...selection: string[]): ProcessRow[] =>
  parsePs(outputOf("/bin/ps", ["-ww", ...selection, "-o", COLUMNS]) ?? "");

/** Null if `sysctl` gave no answer. */
export const bootSession = (): string | null =>
  outputOf("/usr/sbin/sysctl", ["-n", "kern.bootsessionuuid"])?.trim() ?? null;

export const macTable: ProcessTable = {
  isCheap: false,
  // Start times are absolute, so they tell hosts apart by themselves. macOS changes its host name with the network.
  realm: () => ({ host: "", boot: bootSession() ?? "", namespace: "" }),
  lookup: (pid) => psRows("-p", String(pid))[0] ?? (isCertainlyAbsent(pid) ? "absent" : "unknown"),
  all: () => psRows("-A"),
  commandLine: (pid, row = psRows("-p", String(pid))[0]) => splitCommand(row?.command ?? ""),
};

/** `ps` prints the environment after the arguments, which must not pass for variables, so it is asked both ways. */
export function macEnvironments(pids: number[]): Map<number, NodeJS.ProcessEnv> {
  const selection = ["-p", pids.join(",")];
  const commands = new Map(psRows(...selection).map(({ pid, command }) => [pid, `${command} `]));
  const environments = new Map<number, NodeJS.ProcessEnv>();
  for (const { pid, command = "" } of parsePs(outputOf("/bin/ps", ["eww", ...selection, "-o", COLUMNS]) ?? "")) {
    const bare = commands.get(pid);
    if (!bare || !command.startsWith(bare)) continue;
    const entries = command.slice(bare.length).matchAll(/([^\s=]+)=(.*?)(?= [A-Za-z_][^\s=]*=|$)/g);
    environments.set(pid, Object.fromEntries([...entries].map(([, name, value]) => [name, value])));
  }
  return environments;
}

/** What a process has open, or only its folder. `lsof` writes each byte that is not ASCII as `\xNN`. */
export function macOpenFiles(pid: number, only?: "cwd"): string[] {
  const listing = outputOf("lsof", ["-nPw", "-Fn", "-a", "-p", String(pid), ...(only ? ["-d", only] : [])]) ?? "";
  const unescaped = (bytes: string): string => Buffer.from(bytes.replaceAll("\\x", ""), "hex").toString();
  return [...listing.matchAll(/^n(\/.*)$/gm)].map(([, path = ""]) => path.replace(/(\\x[0-9a-f]{2})+/g, unescaped));
}
