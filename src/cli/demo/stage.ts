import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../../base/errors.ts";
import { failureInLines, quotedLines } from "../../base/lines.ts";
import { runningBuiltin } from "../../client/builtin-address.ts";
import type { Identity } from "../../process/identity.ts";
import { identify, probe, processTable } from "../../process/probe.ts";
import { entryScript } from "../../process/spawn.ts";

const WAIT_MS = 30_000;
const CHECK_EVERY_MS = 5;

export interface Actor {
  child: ChildProcessWithoutNullStreams;
  /** What it has printed so far, on either stream. */
  output: string;
}

/** A scratch home for the demo, and the processes in it. This process moves into that home too. */
export class Stage {
  readonly folder = mkdtempSync(join(tmpdir(), "lastword-demo-"));
  private readonly env: NodeJS.ProcessEnv;
  private readonly actors: Actor[] = [];
  private isInterrupted = false;

  constructor() {
    const { PATH, SystemRoot } = process.env;
    this.env = {
      PATH,
      SystemRoot,
      HOME: this.folder,
      USERPROFILE: this.folder,
      LASTWORD_HOME: join(this.folder, "state"),
    };
    process.env.LASTWORD_HOME = this.env.LASTWORD_HOME;
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
      process.on(signal, () => {
        this.isInterrupted = true;
      });
    }
  }

  /** Starts a lastword command. */
  start(args: string[]): Actor {
    const actor = {
      child: spawn(process.execPath, [entryScript(), ...args], { cwd: this.folder, env: this.env }),
      output: "",
    };
    for (const stream of [actor.child.stdout, actor.child.stderr]) {
      stream.setEncoding("utf8").on("data", (text: string) => {
        actor.output += text;
      });
    }
    this.actors.push(actor);
    return actor;
  }

  async until<Value>(what: string, check: () => Value | Promise<Value>): Promise<NonNullable<Value>> {
    for (const deadline = performance.now() + WAIT_MS; performance.now() < deadline; await sleep(CHECK_EVERY_MS)) {
      if (this.isInterrupted) throw new Failure("The demo was interrupted.");
      const value = await check();
      if (value) return value;
    }
    const said = this.actors.map(({ output }) => output).join("");
    throw failureInLines([`The demo gave up waiting for ${what}. Its processes said:`, ...quotedLines(said)]);
  }

  /** Ends what was started here, directly or not, and deletes the home. `sessionId` is how a detached generator is known. */
  async clear(sessionId: string): Promise<void> {
    const children = this.actors.flatMap(({ child }) =>
      child.pid && (child.exitCode ?? child.signalCode) === null ? [identify(child.pid)] : [],
    );
    const adopted = processTable
      .all()
      .filter(
        ({ pid, parentPid }) =>
          children.some((child) => child.pid === parentPid) ||
          processTable.commandLine(pid).join(" ").endsWith(`--queued ${sessionId}`),
      );
    const server = runningBuiltin()?.process;
    for (const { child } of this.actors) child.kill("SIGKILL");
    const strays: Identity[] = [...adopted.map(({ pid }) => identify(pid)), ...(server ? [server] : [])];
    for (const stray of strays) if (probe(stray) === "alive") killIfThere(stray.pid);
    const isAnyAlive = (): boolean => [...children, ...strays].some((identity) => probe(identity) === "alive");
    for (const deadline = performance.now() + WAIT_MS; isAnyAlive() && performance.now() < deadline; )
      await sleep(CHECK_EVERY_MS);
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

function killIfThere(pid: number): void {
  try {
    process.kill(pid, "SIGKILL");
  } catch {
    // It has just exited by itself.
  }
}
