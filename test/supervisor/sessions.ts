import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { Database } from "../../src/base/database.ts";
import { readAlone } from "../../src/conversation/reader.ts";
import { identify, probe } from "../../src/process/probe.ts";
import type { Session } from "../../src/sessions/model/record.ts";
import { linesOf } from "../../src/transcript/scan.ts";
import { VENDORS } from "../../src/vendors/index.ts";
import { Client } from "../server/support.ts";
import { type Sandbox, which } from "../support/sandbox.ts";
import { until } from "../support/until.ts";

export const isAlive = (pid: number) => probe(identify(pid)) === "alive";

/** Drives managed sessions through the commands, whatever agent is in them. It waits by reading state.db, which is cheaper than `ls`. */
export class Sessions {
  constructor(public box: Sandbox) {}

  /** Runs a command that must succeed, and returns what it said. */
  async ok(...args: string[]) {
    const { code, stderr } = await this.box.run(args);
    expect(code, stderr).toBe(0);
    return stderr;
  }

  /** Runs a command that must fail with `code`, and returns what it said. */
  async refused(code: number, ...args: string[]) {
    const result = await this.box.run(args);
    expect(result.code, result.stderr).toBe(code);
    return result.stderr;
  }

  /** Starts a session, and waits until it has answered its first prompt. */
  async chat(name: string, vendor = "claude", ...more: string[]) {
    await this.ok("run", "--detach", "--name", name, "--prompt", `hello ${name}`, vendor, ...more);
    await this.answered(name, `hello ${name}`);
    return this.row(name);
  }

  async say(name: string, text: string) {
    await this.ok("send", name, text);
    await this.answered(name, text);
  }

  answered(name: string, text: string) {
    return until(
      () => {
        const { managed, run } = this.record(name);
        const isOver = managed?.inbox.length === 0 && run.cue?.kind !== "prompted";
        return isOver && this.said(name, "reply").some((reply) => reply.endsWith(text));
      },
      `an answer to "${text}"`,
      90_000,
    );
  }

  /** The prompts or the replies in a session's transcript. */
  said(name: string, kind: "prompt" | "reply") {
    const { vendor, transcriptPath } = this.record(name);
    const entries = [...linesOf(transcriptPath ?? "")].flatMap((line) => readAlone(VENDORS[vendor], line).entries);
    const latest = new Map(
      entries
        .filter((entry) => entry.kind === kind && entry.form !== "copy")
        .map((entry, index) => [entry.key ?? index, entry]),
    );
    return [...latest.values()].map((entry) => ("text" in entry ? entry.text : ""));
  }

  /** Its row in `ls --all --json`. */
  async row(name: string) {
    return (await this.box.json(["ls", "--all"])).find((row) => row.name === name || row.id === name);
  }

  async reaches(name: string, state: string) {
    await until(() => this.record(name).state === state, `${name} to be ${state}`);
    return this.row(name);
  }

  /** Waits until the agent of launch `number` runs and has fired a hook. */
  async relaunched(name: string, number: number) {
    await until(() => {
      const { state, managed } = this.record(name);
      return state === "running" && managed?.launches === number && managed.launch?.firstHookAt;
    }, `launch ${number} of ${name}`);
    return this.row(name);
  }

  records(): Session[] {
    // Opening a database that lastword has not finished creating would give it an empty format.
    if (!existsSync(join(this.box.state, "managed")) && !existsSync(join(this.box.state, "logs"))) return [];
    return this.withState((db) => db.all<{ record: string }>("SELECT record FROM sessions")).map(({ record }) =>
      JSON.parse(record),
    );
  }

  record(name: string) {
    return this.records().find((record) => record.name === name || record.id === name) as Session;
  }

  openState() {
    return new Database(join(this.box.state, "state.db"), { migrations: [""], busyTimeoutMs: 10_000 });
  }

  withState<Result>(work: (db: Database) => Result) {
    const db = this.openState();
    try {
      return work(db);
    } finally {
      db.close();
    }
  }

  /** Runs the real tmux against lastword's server, and returns the lines that it printed. */
  async tmux(...args: string[]) {
    const all = ["-S", join(this.box.state, "tmux.sock"), ...args];
    return (await this.box.spawn(which("tmux") ?? "", all, { input: "" }).exited).stdout.split("\n").filter(Boolean);
  }

  panes() {
    return this.tmux("list-panes", "-a", "-F", "#{pane_id}");
  }

  /** The built-in server's client. */
  async server() {
    const { url, token } = await until(() => JSON.parse(readFileSync(join(this.box.state, "server.json"), "utf8")));
    return new Client(url, token);
  }

  /** Waits until the server has the conversation with this status, and returns its entry. */
  async onServer(id: string, status: "active" | "ended") {
    const server = await this.server();
    const find = async () =>
      (await server.json("/api/sessions")).find((entry) => entry.session_id === id && entry.status === status);
    return until(find, `${id} to be ${status} on the server`);
  }
}
