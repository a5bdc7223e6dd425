import { firstProcessOf, startContainer } from "./container.ts";
import { type Sandbox, which } from "./sandbox.ts";
import { until } from "./until.ts";

/**
 * From here on, all that the sandbox starts runs in one PID namespace of its own, whose first process adopts orphans.
 * So `reap` can reach nothing else. The PIDs that the result takes and gives are that namespace's.
 */
export async function moveIntoNamespace(box: Sandbox) {
  const first = await firstProcessOf(startContainer(box, ["sh", "-c", "sleep 3600; :"]).pid);
  // Its own /proc is mounted by the time that it has a child.
  await firstProcessOf(first);
  const user = process.getuid?.() === 0 ? [] : ["--user", "--preserve-credentials"];
  const enter = ["--target", String(first), ...user, "--pid", "--mount", "sh", "-c", 'cd "$0" && exec "$@"'];
  const spawn = box.spawn.bind(box);
  box.spawn = (program, args, options) =>
    spawn(which("nsenter") ?? "nsenter", [...enter, options?.cwd ?? box.project, program, ...args], options);

  const sh = async (script: string, env = {}) =>
    (await box.spawn("sh", ["-c", script], { input: "", env }).exited).stdout;
  const processes = async () =>
    [...(await sh("ps -Aww -o pid=,state=,args=")).matchAll(/^ *(\d+) [^Z] (.*)$/gm)].map(([, pid, command]) => ({
      pid: Number(pid),
      command,
    }));
  return {
    sh,
    processes,
    kill: (pid: number) => sh(`kill -9 ${pid}`),
    /** Waits for a process with exactly this command line. */
    pidOf: (command: string) =>
      until(async () => (await processes()).find((each) => each.command === command)?.pid, command),
    /** The numbers of the `sleep`s that are running, which tests use as their names. */
    sleeping: async () =>
      (await processes())
        .flatMap(({ command }) => /^sleep (\d{3})$/.exec(command)?.[1] ?? [])
        .map(Number)
        .sort(),
  };
}
