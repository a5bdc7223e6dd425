import { randomUUID } from "node:crypto";
import { appendFileSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fixture, kill, type Sandbox, type Started } from "./sandbox.ts";
import { Tap } from "./tap.ts";
import { test as base } from "./test.ts";
import { until } from "./until.ts";

export const sample = (vendor: string, name: string) =>
  readFileSync(fixture(vendor, "transcripts", `${name}.jsonl`), "utf8")
    .split("\n")
    .filter(Boolean);

export const prompt = (text: string) => JSON.stringify({ type: "user", message: { role: "user", content: text } });

export const reply = (text: string, stop_reason = "end_turn") =>
  JSON.stringify({ type: "assistant", message: { role: "assistant", content: [{ type: "text", text }], stop_reason } });

/** A Claude Code as lastword sees one: a real process, a transcript, and hooks that name both. */
export class Agent {
  process: Started;
  id: string;
  transcript: string;
  cwd: string;

  constructor(
    private box: Sandbox,
    public uuid: string = randomUUID(),
  ) {
    this.process = box.spawn("sleep", ["600"]);
    this.id = uuid.replaceAll("-", "");
    this.transcript = join(box.home, ".claude", "projects", "-project", `${uuid}.jsonl`);
    this.cwd = box.project;
  }

  get pid() {
    return this.process.pid;
  }

  /** Another process in the same conversation. */
  resumed() {
    return Object.assign(new Agent(this.box, this.uuid), { transcript: this.transcript });
  }

  append(bytes: string | Uint8Array, path = this.transcript) {
    mkdirSync(dirname(path), { recursive: true });
    appendFileSync(path, bytes);
  }

  write(...lines: string[]) {
    this.append(lines.map((line) => `${line}\n`).join(""));
    return lines;
  }

  payload(event: string, extra = {}) {
    return JSON.stringify({
      session_id: this.uuid,
      transcript_path: this.transcript,
      cwd: this.cwd,
      hook_event_name: event,
      ...extra,
    });
  }

  hook(event: string, extra = {}, env = {}) {
    return this.box.run(["hook", "--vendor", "claude"], {
      input: this.payload(event, extra),
      env: { CLAUDE_PID: String(this.pid), ...env },
    });
  }

  start(source = "startup") {
    return this.hook("SessionStart", { source });
  }

  /** Starts `lastword watch` and waits until it is watching, or has exited. */
  async watch(...flags: string[]) {
    const watcher = this.box.start(["watch", this.uuid, this.transcript, "--parent-pid", String(this.pid), ...flags]);
    await until(() => watcher.output.stderr);
    return watcher;
  }

  async die() {
    kill(this.pid);
    await this.process.exited;
  }

  /** This conversation's row in `ls --json`. */
  async row() {
    return (await this.box.json(["ls"])).find(({ id }) => id === this.id);
  }

  rowWhere(check: (row) => unknown) {
    return until(async () => [await this.row()].find((row) => row && check(row)), String(check));
  }

  delivered() {
    return this.rowWhere((row) => row.state === "ended" && !row.undelivered);
  }
}

export const ours = (box: Sandbox, pattern = /lastword\.cjs (?!serve)/) =>
  box.processes().filter(({ command }) => pattern.test(command));

export const watchers = (box: Sandbox) => ours(box, /lastword\.cjs watch/);

/** Waits until nothing of lastword's runs but a server. */
export async function quiet(box: Sandbox) {
  let emptyLooks = 0;
  await until(() => {
    emptyLooks = ours(box).length === 0 ? emptyLooks + 1 : 0;
    return emptyLooks >= 3;
  }, "lastword's processes to exit");
}

/** `test` with an `agent`, and a `tap` in front of the real server that every command in the sandbox is pointed at. */
export const test = base.extend<{ agent: Agent; tap: Tap }>({
  agent: ({ box }, use) => use(new Agent(box)),
  tap: async ({ box }, use) => {
    const tap = await Tap.start(box);
    await use(tap);
    tap.close();
  },
});
