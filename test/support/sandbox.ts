import { type ChildProcess, spawn } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { MAC_ENV, noted } from "./mac.ts";
import { until } from "./until.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const ENTRY = join(ROOT, "dist", "lastword.cjs");

/** The only programs on a sandbox's PATH besides `node`, so no agent installed on the machine can be found. */
const TOOLS = "sh bash env git tmux sleep cat echo touch ps getconf dirname uname stty".split(" ");

export const fixture = (...parts: string[]) => join(ROOT, "test", "fixtures", ...parts);

export const which = (program: string) =>
  (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, program))
    .find((path) => existsSync(path));

export type Result = { code: number | null; signal: string | null; stdout: string; stderr: string };
export type Started = { child: ChildProcess; pid: number; output: Result; exited: Promise<Result> };
type Options = { env?: Record<string, string | undefined>; input?: string; cwd?: string };

/** A scratch HOME and LASTWORD_HOME with an environment built from nothing. It imports no test runner, so scripts use it too. */
export class Sandbox {
  root = realpathSync(mkdtempSync(join(tmpdir(), "lw-")));
  home = join(this.root, "home");
  state = join(this.root, "state");
  bin = join(this.root, "bin");
  project = join(this.root, "project");
  /** The lastword that `start` and `run` use. */
  entry = ENTRY;
  env: Record<string, string> = {
    HOME: this.home,
    LASTWORD_HOME: this.state,
    PATH: this.bin,
    TMPDIR: join(this.root, "tmp"),
    LANG: "C.UTF-8",
    TERM: "xterm-256color",
    // Marks every descendant, however it detaches, as started by this sandbox.
    LASTWORD_SANDBOX: this.root,
    ...MAC_ENV,
  };
  private children: ChildProcess[] = [];

  constructor() {
    for (const folder of [this.home, this.bin, this.project, this.env.TMPDIR]) mkdirSync(folder);
    symlinkSync(process.execPath, join(this.bin, "node"));
    for (const tool of TOOLS) {
      const path = which(tool);
      if (path) symlinkSync(path, join(this.bin, tool));
    }
  }

  /** Starts any program. Its stdin stays open unless `input` is given. */
  spawn(program: string, args: string[], { env, input, cwd }: Options = {}): Started {
    const child = spawn(program, args, { cwd: cwd ?? this.project, env: { ...this.env, ...env } });
    this.children.push(child);
    const output: Result = { code: null, signal: null, stdout: "", stderr: "" };
    for (const stream of ["stdout", "stderr"] as const) {
      child[stream].setEncoding("utf8").on("data", (text) => {
        output[stream] += text;
      });
    }
    child.stdin.on("error", () => {});
    if (input !== undefined) child.stdin.end(input);
    const exited = new Promise<Result>((resolve, reject) => {
      child.on("error", reject).on("close", (code, signal) => resolve(Object.assign(output, { code, signal })));
    });
    return { child, pid: child.pid as number, output, exited };
  }

  /** Starts a lastword command. */
  start(args: string[], options?: Options) {
    return this.spawn(process.execPath, [this.entry, ...args], options);
  }

  /** Runs a lastword command to its end. */
  run(args: string[], options?: Options) {
    return this.start(args, { input: "", ...options }).exited;
  }

  async json(args: string[]) {
    const { code, stdout, stderr } = await this.run([...args, "--json"]);
    if (code !== 0) throw new Error(`lastword ${args.join(" ")} exited ${code}: ${stderr}`);
    return JSON.parse(stdout);
  }

  write(path: string, content: string | Uint8Array, mode?: number) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content, { mode });
    return path;
  }

  configure(settings: object) {
    this.write(join(this.state, "config.json"), JSON.stringify(settings));
  }

  /** The live processes that descend from this sandbox. Linux only; elsewhere the list is empty. */
  processes() {
    const pids = existsSync("/proc") ? readdirSync("/proc").filter((name) => /^\d+$/.test(name)) : [];
    return pids.flatMap((pid) => {
      try {
        if (!readFileSync(`/proc/${pid}/environ`, "latin1").includes(`LASTWORD_SANDBOX=${this.root}\0`)) return [];
        return [{ pid: Number(pid), command: readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ") }];
      } catch {
        return [];
      }
    });
  }

  /** Ends every process of the sandbox, except those whose command line matches `spared`. */
  async killAll(spared?: RegExp) {
    // A process in the middle of exec shows no environment, so one empty look is not enough.
    let emptyLooks = 0;
    await until(() => {
      const left = this.processes().filter(({ command }) => !spared?.test(command));
      for (const { pid } of left) kill(pid);
      emptyLooks = left.length === 0 ? emptyLooks + 1 : 0;
      return emptyLooks >= 2;
    }, "the sandbox's processes to end");
  }

  async dispose() {
    for (const child of this.children) child.kill("SIGKILL");
    await this.killAll();
    const reads = noted(this.root, "proc-reads");
    rmSync(this.root, { recursive: true, force: true, maxRetries: 3 });
    if (reads.length > 0) throw new Error(`lastword read /proc on the macOS path: ${JSON.stringify(reads)}`);
  }
}

export function kill(pid: number, signal: NodeJS.Signals = "SIGKILL") {
  try {
    process.kill(pid, signal);
  } catch {
    // It has exited already.
  }
}
