import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { kill, type Sandbox, type Started, which } from "./sandbox.ts";
import { until } from "./until.ts";

const UNSHARE = which("unshare") ?? "unshare";
const FLAGS = [...(process.getuid?.() === 0 ? [] : ["--map-root-user"]), "--pid", "--mount-proc", "--kill-child"];

/** With CI set, the tests run anyway, and fail. */
export const NO_CONTAINERS = !process.env.CI && spawnSync(UNSHARE, [...FLAGS, "true"]).status !== 0;

/** The command line that runs `command` as the first process of a new PID namespace, which dies with it. */
export const contained = (...command: string[]) => [UNSHARE, ...FLAGS, ...command];

/** Our PID for the first process of the namespace that this `unshare` has made, or for any process's first child. */
export function firstProcessOf(unshare: number) {
  return until(() => Number(readFileSync(`/proc/${unshare}/task/${unshare}/children`, "utf8").split(" ")[0]));
}

export function startContainer(box: Sandbox, command: string[], options?: Parameters<Sandbox["spawn"]>[2]) {
  const [program, ...args] = contained(...command);
  return box.spawn(program, args, options);
}

/** `unshare` exits only when the kernel has ended every process inside. */
export async function killContainer({ pid, exited }: Started) {
  kill(await firstProcessOf(pid));
  await exited;
}
