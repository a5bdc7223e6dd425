import { type ChildProcess, spawn } from "node:child_process";
import { errorCode } from "../base/errors.ts";

export interface RunOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  input: string;
  timeoutMs: number;
}

export interface RunResult {
  /** The exit code, or the name of the signal. */
  status: number | string;
  stdout: string;
  stderr: string;
}

const MAX_OUTPUT_CHARS = 1024 * 1024;
/** A process that has left the group may hold the pipes open for ever. */
const PIPE_GRACE_MS = 1000;
const STOP_SIGNALS = ["SIGTERM", "SIGINT", "SIGHUP"] as const;

/** Runs a command in a process group of its own, none of which outlives the command, the deadline or our own stop. */
export function runBounded(command: string[], { cwd, env, input, timeoutMs }: RunOptions): Promise<RunResult> {
  const [program = "", ...args] = command;
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { cwd, env, detached: true, windowsHide: true });
    const output = { stdout: "", stderr: "" };
    let hasExited = false;
    let timer = setTimeout(() => fail(`it gave no answer in ${timeoutMs / 1000} s`), timeoutMs);
    const onSignal = (signal: string): void => fail(`it was stopped by ${signal}`);

    function release(): void {
      clearTimeout(timer);
      for (const signal of STOP_SIGNALS) process.off(signal, onSignal);
      for (const stream of child.stdio) stream?.destroy();
    }
    function fail(cause: string): void {
      if (!hasExited) killGroup(child);
      release();
      reject(new Error(cause));
    }
    function finish(): void {
      release();
      resolve({ status: child.exitCode ?? child.signalCode ?? "an unknown status", ...output });
    }

    for (const signal of STOP_SIGNALS) process.on(signal, onSignal);
    for (const name of ["stdout", "stderr"] as const) {
      child[name].setEncoding("utf8").on("data", (chunk: string) => {
        output[name] += chunk;
        if (output[name].length > MAX_OUTPUT_CHARS) fail("it printed far more than a summary");
      });
    }
    child.stdin.on("error", () => {}).end(input);
    child.on("error", (error) => fail(errorCode(error) === "ENOENT" ? `\`${program}\` is not on PATH` : error.message));
    child.on("close", finish).on("exit", () => {
      killGroup(child);
      hasExited = true;
      clearTimeout(timer);
      timer = setTimeout(finish, PIPE_GRACE_MS);
    });
  });
}

/** Safe up to the moment of the leader's exit: a group's id is not given out again while it has a member. */
function killGroup(child: ChildProcess): void {
  try {
    if (child.pid) process.kill(process.platform === "win32" ? child.pid : -child.pid, "SIGKILL");
  } catch {
    // The group is empty already.
  }
}
