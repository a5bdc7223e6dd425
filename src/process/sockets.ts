import { readFileSync } from "node:fs";
import { attempt } from "../base/errors.ts";
import { procPath } from "../base/platform.ts";

const LISTENING = "0A";

/** The inodes of the sockets that listen on a port in our network namespace, whichever PID namespace has their process. */
export function listenersOn(port: number): string[] {
  return ["net/tcp", "net/tcp6"]
    .flatMap((table) => attempt(() => readFileSync(procPath(table), "latin1"), "").split("\n"))
    .map((line) => line.trim().split(/\s+/))
    .filter(([, local = "", , state]) => state === LISTENING && Number.parseInt(local.slice(-4), 16) === port)
    .flatMap((columns) => columns[9] ?? []);
}
