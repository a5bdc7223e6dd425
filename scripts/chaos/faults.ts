import { join } from "node:path";
import type { Postgres } from "../../test/support/postgres.ts";
import { kill, type Sandbox } from "../../test/support/sandbox.ts";
import { until } from "../../test/support/until.ts";
import { Dice } from "../support/dice.ts";
import { startServer } from "../support/serve.ts";
import type { Journal } from "./journal.ts";

type Server = Awaited<ReturnType<typeof startServer>>;

type Database = { postgres: Postgres; url: string };

const ROLES = { "watch-detached": "watcher", recover: "recovery", "generate-whats-done": "generator" };

/** Kills and stops the server and lastword's background processes, all of them the sandbox's own, until told to calm down. */
export class Faults {
  private isCalm = false;
  private readonly underWay: Promise<void>[] = [];

  private constructor(
    private readonly box: Sandbox,
    private readonly journal: Journal,
    readonly servers: Server[],
    private readonly database: Database | null,
  ) {}

  /** With PostgreSQL there are two. */
  static async withServers(box: Sandbox, journal: Journal, postgres: Postgres | null): Promise<Faults> {
    const database = postgres && { postgres, url: await postgres.createDatabase() };
    const servers = await Promise.all(
      (database ? [1, 2] : [1]).map(() => startServer(box, 0, join(box.root, "server"), database?.url)),
    );
    return new Faults(box, journal, servers, database);
  }

  begin(seed: number): void {
    this.underWay.push(
      ...this.servers.map((_, index) => this.troubleServer(index, new Dice(`${seed} server${index || ""}`))),
      this.troubleDatabase(new Dice(`${seed} database`)),
      this.troubleProcesses(new Dice(`${seed} processes`)),
    );
  }

  /** Resolves once the server is up and no process is stopped. */
  async calmDown(): Promise<void> {
    this.isCalm = true;
    await Promise.all(this.underWay);
  }

  signalWatchersOf(id: string, signal: NodeJS.Signals): void {
    for (const { pid, command } of this.box.processes())
      if (command.includes(`watch-detached ${id}`)) kill(pid, signal);
  }

  private async troubleServer(index: number, dice: Dice): Promise<void> {
    for (await dice.pause(1000, 5000); !this.isCalm; await dice.pause(2000, 8000)) {
      const { child, port, exited } = this.servers[index] as Server;
      // Now and then for longer than a watcher's budget, so that recovery has to finish the job.
      const outage = (): Promise<void> => dice.pause(200, dice.percent(15) ? 14_000 : 3000);
      if (dice.percent(50)) {
        this.journal.note("server stopped");
        child.kill("SIGSTOP");
        await outage();
        child.kill("SIGCONT");
      } else {
        this.journal.note("server killed");
        child.kill("SIGKILL");
        await Promise.all([exited, outage()]);
        // It does not start while its database is down, and a service manager would try again.
        const start = (): Promise<Server> =>
          startServer(this.box, port, join(this.box.root, "server"), this.database?.url);
        this.servers[index] = await (this.database ? until(start) : start());
      }
      this.journal.note("server back");
    }
  }

  private async troubleDatabase(dice: Dice): Promise<void> {
    const { postgres } = this.database ?? {};
    if (!postgres) return;
    for (await dice.pause(3000, 8000); !this.isCalm; await dice.pause(8000, 20_000)) {
      this.journal.note("database crashed");
      await postgres.crash();
      await dice.pause(200, dice.percent(15) ? 14_000 : 3000);
      await postgres.start();
    }
  }

  private async troubleProcesses(dice: Dice): Promise<void> {
    const stopped = new Map<number, Promise<void>>();
    for (; !this.isCalm; await dice.pause(100, 1200)) {
      const targets = this.box.processes().flatMap(({ pid, command }) => {
        const [, name = "", rest] = /lastword\.cjs (\S+) (.*)/.exec(command) ?? [];
        const role = ROLES[name as keyof typeof ROLES];
        return role && !stopped.has(pid) ? [{ pid, role, detail: `${rest}pid ${pid}` }] : [];
      });
      if (targets.length === 0) continue;
      const { pid, role, detail } = dice.pick(targets);
      const signal = dice.pick(["SIGKILL", "SIGKILL", "SIGSTOP", "SIGSTOP", "SIGTERM"] as const);
      this.journal.note(`${role} ${{ SIGKILL: "killed", SIGSTOP: "stopped", SIGTERM: "terminated" }[signal]}`, detail);
      kill(pid, signal);
      if (signal !== "SIGSTOP") continue;
      const resumed = dice.pause(100, dice.percent(15) ? 20_000 : 3000).then(() => {
        kill(pid, "SIGCONT");
        stopped.delete(pid);
      });
      stopped.set(pid, resumed);
    }
    await Promise.all(stopped.values());
  }
}
