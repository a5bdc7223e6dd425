import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Sandbox, Started } from "../../test/support/sandbox.ts";
import { startServer } from "../support/serve.ts";
import { type Cost, costOf, cpuTime, peakRss, sum } from "./meters.ts";
import { KCAP } from "./peers.ts";

const QUIET_MS = 1000;

/** A server with a home of its own, and the clients of one sandbox that use it. */
export class StoreUnderTest {
  private constructor(
    readonly box: Sandbox,
    private readonly server: Started,
    readonly url: string,
    private readonly serverHome: string,
  ) {}

  /** The clients read the history in `home`. The server is `serverBox`'s lastword. */
  static async start(box: Sandbox, home: string, serverBox: Sandbox = box): Promise<StoreUnderTest> {
    const serverHome = join(serverBox.root, "server");
    const server = await startServer(serverBox, 0, serverHome);
    const url = `http://127.0.0.1:${server.port}`;
    box.configure({ server: { url } });
    box.env.HOME = home;
    return new StoreUnderTest(box, server, url, serverHome);
  }

  importWith(tool: "lastword" | "kcap"): Promise<Cost> {
    const { box } = this;
    if (tool === "lastword") return costOf(box, [process.execPath, box.entry, "import", "--yes"]);
    return costOf(
      box,
      [KCAP.binary, "import", "--all", "--yes", "--min-lines", "1", "--no-update-check"],
      KCAP.env(this.url),
    );
  }

  /** What the server has used in all, once its work in the background is done. */
  async settled(): Promise<Omit<Cost, "wall">> {
    const { pid } = this.server;
    for (let before = -1000; cpuTime(pid) - before > QUIET_MS / 50; await sleep(QUIET_MS)) before = cpuTime(pid);
    return { cpu: cpuTime(pid) / 1000, rss: peakRss(pid) };
  }

  /** The database with its log and its reserve, while the server runs. */
  get megabytes(): number {
    const files = readdirSync(this.serverHome).filter((name) => name.startsWith("server.db"));
    return sum(files.map((name) => statSync(join(this.serverHome, name)).size)) / 1e6;
  }

  async ask<Body>(path: string, method: string = "GET", body?: object): Promise<Body> {
    const headers = { "content-type": "application/json" };
    const response = await fetch(this.url + path, { method, headers, body: body && JSON.stringify(body) });
    if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}: ${await response.text()}`);
    return (await response.json()) as Body;
  }

  /** A figure counts only if the work was done. */
  async requireSessions(count: number): Promise<void> {
    const { length } = await this.ask<unknown[]>("/api/sessions");
    if (length !== count) throw new Error(`The server has ${length} sessions, not ${count}.`);
  }
}
