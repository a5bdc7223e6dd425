import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { attempt } from "../../base/errors.ts";

const MAX_OUTPUT_BYTES = 8 * 1024 * 1024;

/** How to end each program that is running. One that hangs must not outlive a watcher that exits before its deadline. */
const running = new Set<() => void>();
process.once("exit", () => {
  for (const end of running) end();
});

/** The top of the git worktree that a folder is in. Null if there is none. */
export function worktreeAround(cwd: string): string | null {
  for (let folder = attempt(() => realpathSync.native(cwd), cwd); ; folder = dirname(folder)) {
    if (existsSync(join(folder, ".git"))) return folder;
    if (dirname(folder) === folder) return null;
  }
}

/** Takes no lock, which could fail the user's own git, and starts no file system monitor, which would outlive us. */
export function git(cwd: string, args: string[], deadline: AbortSignal): Promise<string | null> {
  return outputOf("git", ["--no-optional-locks", "-c", "core.fsmonitor=", ...args], cwd, deadline);
}

/** Null if the program fails, or is not done by the deadline. */
export function outputOf(program: string, args: string[], cwd: string, deadline: AbortSignal): Promise<string | null> {
  // A git hook that starts an agent leaves these set, and they would win over `cwd`.
  const { GIT_DIR: _dir, GIT_WORK_TREE: _tree, GIT_INDEX_FILE: _index, ...env } = process.env;
  const options = { cwd, env, maxBuffer: MAX_OUTPUT_BYTES, windowsHide: true };
  return new Promise((resolve) => {
    if (deadline.aborted) return resolve(null);
    const child = process.getBuiltinModule("node:child_process").execFile(program, args, options, (error, stdout) => {
      deadline.removeEventListener("abort", giveUp);
      running.delete(giveUp);
      resolve(error ? null : stdout);
    });
    // A process that it has started may hold its output open.
    const giveUp = (): void => {
      child.kill("SIGKILL");
      for (const stream of child.stdio) stream?.destroy();
      resolve(null);
    };
    deadline.addEventListener("abort", giveUp);
    running.add(giveUp);
  });
}
