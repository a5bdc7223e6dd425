import { closeSync, constants, openSync, readSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { attempt, Failure, messageOf } from "../base/errors.ts";
import { writeAtomically } from "../base/files.ts";
import { readJsonIfAny } from "../base/text.ts";
import type { Identity } from "../process/identity.ts";
import { ALREADY_GONE } from "../process/identity.ts";
import { identify, probe } from "../process/probe.ts";
import type { Managed, Pane } from "../sessions/model/managed/record.ts";
import { LAUNCH_VARIABLE } from "../sessions/model/managed/record.ts";
import { sideFolder } from "../sessions/store/managed.ts";
import { Absent, type Tmux } from "./tmux.ts";

/**
 * The pane's own process, which stays to report the agent's exit. A hangup kills it, and so a closed pane reports
 * nothing, whatever status the agent then gives; `-t` covers an agent that is quicker than the signal. It outlives
 * the signals that the agent's group may get, and an exit that TERM brought about is never called clean.
 */
const WRAPPER = `trap : INT QUIT
trap terminated=143 TERM
terminated=0
/usr/bin/env -i "TERM=$TERM" "TMUX=$TMUX" "TMUX_PANE=$TMUX_PANE" /bin/sh "$1.sh"
status=$?
[ "$status" = 0 ] && status=$terminated
[ -t 0 ] && echo "$status" >"$1.exit"
exit "$status"`;

const SERVER_OPTIONS = {
  "default-terminal": "screen-256color",
  "escape-time": "10",
  "focus-events": "on",
  "history-limit": "10000",
  // tmux's own notice would scroll a dead pane's top line away.
  "remain-on-exit-format": "",
  "status-left": "lastword ",
  "status-right": "#{?pane_dead,exited #{pane_dead_status} | ,}Ctrl-b d detaches",
};
const PID_TIMEOUT_MS = 10_000;
const OPEN_ATTEMPTS = 3;

export interface Program {
  command: string[];
  folder: string;
  env: NodeJS.ProcessEnv;
}

/** Each launch has a tmux session of its own, so a step that comes late cannot touch a successor. */
export function tmuxNameOf({ key, launches }: Pick<Managed, "key" | "launches">): string {
  return `${key}-${launches}`;
}

/** The pane of one launch. */
export class LaunchPane {
  private readonly tmux: Tmux;
  private readonly managed: Managed;
  private readonly session: string;
  private readonly target: string;

  constructor(tmux: Tmux, managed: Managed) {
    this.tmux = tmux;
    this.managed = managed;
    this.session = `=${tmuxNameOf(managed)}`;
    this.target = `${this.session}:.${managed.launch?.pane?.id ?? "0"}`;
  }

  /** Safe to repeat after a crash half-way: tmux refuses a second session of the same name. */
  async open(program: Program): Promise<{ pane: Pane; program: Identity }> {
    const stem = stemOf(this.managed);
    writeAtomically(`${stem}.sh`, launchScript(this.managed, program));
    const create = [
      "new-session",
      "-d",
      "-s",
      tmuxNameOf(this.managed),
      "-n",
      program.command[0] ?? "",
      "-x160",
      "-y48",
    ];
    const commands = [
      [...create, "--", "/bin/sh", "-c", WRAPPER, "lastword-pane", stem],
      ["set-option", "-p", "-t", this.target, "remain-on-exit", "on"],
    ];
    const options = Object.entries(SERVER_OPTIONS).map(([name, value]) => ["set-option", "-gq", name, value]);
    for (let attempts = 1; ; attempts++) {
      try {
        await this.tmux.run([...options, ...commands]);
        break;
      } catch (error) {
        if (messageOf(error).startsWith("tmux failed: duplicate session")) break;
        // The server that we reached was just leaving with its last session.
        if (!(error instanceof Absent) || attempts >= OPEN_ATTEMPTS) throw error;
      }
    }
    const found = await this.find();
    if (!found) throw new Absent("The pane closed as soon as it had opened.");
    return found;
  }

  /** Null if there is no such pane. */
  async find(): Promise<{ pane: Pane; program: Identity } | null> {
    const [line] = await this.tmux.lines(
      "list-panes",
      "-t",
      `${this.session}:`,
      "-F",
      "#{pane_id} #{pane_pid} #{pane_dead}",
    );
    if (!line) return null;
    const [id = "", pid, dead] = line.split(" ");
    // A dead pane's PID may be a stranger's by now.
    const wrapper = { ...identify(Number(pid)), ...(dead === "1" && { start: ALREADY_GONE }) };
    const stem = stemOf(this.managed);
    for (const deadline = performance.now() + PID_TIMEOUT_MS; performance.now() < deadline; await sleep(10)) {
      const programPid = readJsonIfAny(`${stem}.pid`);
      const program = typeof programPid === "number" ? identify(programPid) : null;
      const isOver = probe(wrapper) === "gone";
      if (!program && !isOver) continue;
      rmSync(`${stem}.sh`, { force: true });
      return { pane: { id, wrapper }, program: program && !isOver ? program : wrapper };
    }
    throw new Failure(
      `The pane did not start the agent. Check that ${sideFolder(this.managed.key)} can be written to.`,
    );
  }

  async close(): Promise<void> {
    await this.tmux.lines("kill-session", "-t", this.session);
    for (const kind of ["sh", "pid", "exit"]) rmSync(`${stemOf(this.managed)}.${kind}`, { force: true });
  }

  async screen(): Promise<string> {
    return (await this.tmux.lines("capture-pane", "-p", "-J", "-t", this.target)).join("\n").trimEnd();
  }

  async countClients(): Promise<number> {
    return (await this.tmux.lines("list-clients", "-t", this.session, "-F", "client")).length;
  }

  async countPanes(): Promise<number> {
    return (await this.tmux.lines("list-panes", "-s", "-t", `${this.session}:`, "-F", "pane")).length;
  }

  /** As one bracketed paste, so that no word of it is taken for a key and no line break submits it. */
  paste(text: string): Promise<void> {
    return this.write(text, "-dpr");
  }

  /** Not `send-keys`, which a client that is scrolling would swallow. */
  pressEnter(): Promise<void> {
    return this.press("\r");
  }

  press(key: string): Promise<void> {
    return this.write(key, "-dr");
  }

  /** Takes back whatever a stalled agent has not read yet, so that typing it again cannot make it arrive twice. */
  async withdrawUnread(): Promise<void> {
    const [tty = ""] = await this.tmux.lines("display-message", "-p", "-t", this.target, "#{pane_tty}");
    const fd = openSync(tty, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOCTTY);
    // tmux holds back what the terminal had no room for, and hands it on as we read.
    while (attempt(() => readSync(fd, Buffer.alloc(65_536)), 0) > 0) await sleep(20);
    closeSync(fd);
  }

  private async write(text: string, flags: string): Promise<void> {
    const buffer = `${tmuxNameOf(this.managed)}-${process.pid}`;
    // tmux 3.3 crashes when it pastes into a dead pane, and takes every session with it.
    const paste = `paste-buffer ${flags} -b ${buffer} -t ${this.target}`;
    const guarded = ["if-shell", "-F", "-t", this.target, "#{pane_dead}", `delete-buffer -b ${buffer}`, paste];
    await this.tmux.run([["load-buffer", "-b", buffer, "-"], guarded], text);
  }
}

/** The status that the wrapper reported, or null if it reported none. */
export function exitStatusOf(managed: Managed): number | null {
  const status = readJsonIfAny(`${stemOf(managed)}.exit`);
  return typeof status === "number" ? status : null;
}

function stemOf({ key, launches }: Managed): string {
  return join(sideFolder(key), `launch-${launches}`);
}

/** A private file, because a command line would show the environment's secrets to every user of the machine. */
function launchScript(managed: Managed, { command, folder, env }: Program): string {
  const entries = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const isExportable = (entry: string): boolean => /^[A-Za-z_]\w*=/.test(entry);
  const odd = entries.filter((entry) => !isExportable(entry));
  return [
    `echo $$ >${quoted(`${stemOf(managed)}.pid`)}`,
    `cd ${quoted(folder)} || exit 126`,
    ...entries.filter(isExportable).map((entry) => `command export ${quoted(entry)} 2>/dev/null`),
    `export ${LAUNCH_VARIABLE}=${managed.key}:${managed.launches}:$$`,
    `exec ${[...(odd.length > 0 ? ["/usr/bin/env", "--", ...odd] : []), ...command].map(quoted).join(" ")}\n`,
  ].join("\n");
}

function quoted(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}
