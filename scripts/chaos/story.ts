import { mkdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { SessionDetail } from "../../src/protocol/views.ts";
import { contained, firstProcessOf, killContainer } from "../../test/support/container.ts";
import { kill, type Sandbox } from "../../test/support/sandbox.ts";
import { until } from "../../test/support/until.ts";
import { type Conversation, newConversation, StandInAgent, wireId } from "../support/agent.ts";
import type { Dice } from "../support/dice.ts";
import type { Journal } from "./journal.ts";

export interface Stage {
  box: Sandbox;
  hookCommand: string;
  journal: Journal;
  signalWatchersOf(id: string, signal: NodeJS.Signals): void;
  /** Rejects while the server is down. */
  askServer(id: string): Promise<SessionDetail>;
}

export interface RunFacts {
  /** Until then the agent was alive and had not said that it was leaving. */
  liveUntil: number;
  reason: string;
  /** It was killed with its container, which another container can only presume. */
  mayBePresumed?: boolean;
  /** How many lines the conversation had when the run was over. */
  lines: number;
}

const DEATHS = ["agent killed", "agent killed in mid-line", "agent killed in mid-hook", "agent and watcher killed"];
const LEASE_SECONDS = 3;
/** Longer than an outage and a freeze on top of each other. */
const RETURN_MS = 90_000;
const SECRET = ["ghp", "chaos0".repeat(6)].join("_");

/** The life of one conversation, over one run or several, and what the server must hold at the end of it. */
export class Story {
  readonly id: string;
  readonly runs: RunFacts[] = [];
  readonly lines: string[] = [];
  readonly subagents = new Map<string, string[]>();
  readonly failedHooks: string[] = [];
  /** The runs whose presumed end was not withdrawn while their agent lived. */
  readonly leftPresumed: number[] = [];
  /** It has one run, in a container that takes its home and its transcript with it. */
  readonly isThrowaway: boolean;
  tears = 0;
  private readonly conversation: Conversation;
  private isTorn = false;
  private isContained = false;

  constructor(
    private readonly stage: Stage,
    private readonly dice: Dice,
  ) {
    this.conversation = newConversation(stage.box, dice.uuid());
    this.id = wireId(this.conversation.id);
    this.isThrowaway = dice.percent(15);
  }

  async play(): Promise<void> {
    const { dice } = this;
    do {
      const agent = await this.launch();
      await this.begin(agent);
      for (let turns = dice.between(1, 2); turns > 0; turns--) await this.takeTurn(agent);
      if (dice.percent(10)) await this.outlastLease(agent);
      await (dice.percent(30) ? this.leave(agent) : this.die(agent));
      await dice.pause(0, dice.pick([0, 500, 3000]));
    } while (!this.isThrowaway && this.runs.length < 4 && dice.percent(35));
    if (this.isThrowaway)
      for (const path of [this.ownHome, this.conversation.transcript]) rmSync(path, { recursive: true, force: true });
  }

  private get ownHome(): string {
    return join(this.stage.box.root, "containers", this.id);
  }

  private async launch(): Promise<StandInAgent> {
    const { box, hookCommand } = this.stage;
    const env = { LASTWORD_LEASE: String(LEASE_SECONDS) };
    this.isContained = this.isThrowaway || this.dice.percent(15);
    if (this.isContained)
      this.note(this.isThrowaway ? "container with its own home" : "container that shares the home");
    // From inside, an agent whose death nobody has noted yet cannot be told from a live one, and its run would go on.
    const isClosed = async (): Promise<boolean> => (await box.json(["show", this.id])).state === "ended";
    if (this.isContained && this.runs.length > 0 && !this.runs.at(-1)?.mayBePresumed)
      await until(isClosed, "the last run to be closed", RETURN_MS);
    const command = this.isThrowaway
      ? `LASTWORD_HOME='${this.ownHome}' node '${box.entry}' hook --vendor claude`
      : hookCommand;
    return new StandInAgent(box, this.conversation, command, { env, wrap: this.isContained ? contained : undefined });
  }

  /** Freezes the watcher until the server presumes the run over, which it must take back while the agent lives. */
  private async outlastLease(agent: StandInAgent): Promise<void> {
    const { stage, id } = this;
    const run = this.runs.length;
    const onServer = async (): Promise<SessionDetail["runs"][number] | undefined> =>
      (await stage.askServer(id)).runs[run];
    stage.signalWatchersOf(id, "SIGSTOP");
    const isPresumed = await until(async () => (await onServer())?.presumed, "", 4000 * LEASE_SECONDS).catch(
      () => false,
    );
    stage.signalWatchersOf(id, "SIGCONT");
    if (!isPresumed) return;
    this.note("watcher frozen past its lease");
    const isWithdrawn = async (): Promise<boolean> => (await onServer())?.end_reason === null;
    for (const deadline = Date.now() + RETURN_MS; Date.now() < deadline; ) {
      if (await until(isWithdrawn, "", 5000).catch(() => false)) return;
      // Another fault may have killed the watcher, and it takes a hook to replace it.
      await this.hook(agent, "Notification", { message: "Waiting", notification_type: "idle_prompt" });
    }
    this.leftPresumed.push(run + 1);
  }

  private async begin(agent: StandInAgent): Promise<void> {
    const isResume = this.runs.length > 0;
    this.note(isResume ? "conversation resumed" : "conversation started", `pid ${agent.process.pid}`);
    await this.hook(agent, "SessionStart", { source: isResume ? "resume" : "startup" });
    // Some writers close a torn line first, and some write straight after it.
    if (this.isTorn && this.dice.percent(50)) await agent.order("line", "");
    this.isTorn = false;
  }

  private async takeTurn(agent: StandInAgent): Promise<void> {
    const { dice } = this;
    await this.hook(agent, "UserPromptSubmit", { prompt: "Go on" });
    await agent.order("line", this.compose("user", this.lines));
    for (let steps = dice.between(1, 15); steps > 0; steps--) {
      const line = this.compose("assistant", this.lines);
      const cut = dice.percent(15) ? dice.between(1, 20) : 0;
      if (cut > 0) await agent.order("part", line.slice(0, cut));
      await dice.pause(0, 150);
      await agent.order("line", line.slice(cut));
    }
    if (dice.percent(15)) await this.runSubagent(agent);
    if (dice.percent(10)) {
      this.note("agent stopped");
      const pid = this.isContained ? await firstProcessOf(agent.process.pid) : agent.process.pid;
      kill(pid, "SIGSTOP");
      await dice.pause(200, 3000);
      kill(pid, "SIGCONT");
    }
    if (dice.percent(30)) await this.killHook(agent);
    if (dice.percent(60)) await this.hook(agent, "Stop", { last_assistant_message: "Done" });
  }

  /** At any point of the launcher's shortcut, or of Node's longer way. */
  private async killHook(agent: StandInAgent): Promise<void> {
    const { dice } = this;
    const afterMs = dice.between(1, dice.pick([10, 10, 100]));
    if ((await agent.hook(dice.pick(["UserPromptSubmit", "Stop"]), {}, afterMs)) !== 0) this.note("hook killed");
  }

  private async runSubagent(agent: StandInAgent): Promise<void> {
    const { transcript } = this.conversation;
    const id = `a${wireId(this.dice.uuid()).slice(0, 16)}`;
    const path = join(transcript.replace(/\.jsonl$/, ""), "subagents", `agent-${id}.jsonl`);
    const lines: string[] = [];
    this.subagents.set(id, lines);
    this.note("subagent started", id);
    mkdirSync(dirname(path), { recursive: true });
    const fields = { agent_id: id, agent_type: "Explore" };
    await this.hook(agent, "SubagentStart", fields);
    await agent.order("file", path);
    for (const role of ["user", "assistant", "assistant"]) await agent.order("line", this.compose(role, lines));
    await agent.order("file", transcript);
    if (this.dice.percent(60)) await this.hook(agent, "SubagentStop", { ...fields, agent_transcript_path: path });
  }

  /** The last line comes after the end hook, as it does with the real agent. */
  private async leave(agent: StandInAgent): Promise<void> {
    this.note("agent left");
    // The stand-in reads its orders byte by byte, and a long one could take it past the wait for late lines.
    const last = this.compose("assistant", this.lines, 200);
    // In a container the hook waits for the end, so that line can only follow it.
    const lines = this.lines.length - Number(this.isContained);
    this.runs.push({ liveUntil: Date.now(), reason: "prompt_input_exit", lines });
    await Promise.all([this.hook(agent, "SessionEnd", { reason: "prompt_input_exit" }), agent.order("line", last)]);
    await agent.end(null);
  }

  private async die(agent: StandInAgent): Promise<void> {
    const death = this.dice.pick(DEATHS);
    if (death === "agent killed in mid-line") {
      await agent.order("part", '{"type":"assistant","message":{"content":"cut of');
      this.isTorn = true;
      this.tears++;
    }
    if (death === "agent killed in mid-hook") void agent.hook("Stop");
    await this.dice.pause(0, 80);
    this.note(this.isContained ? "container killed" : death);
    if (death === "agent and watcher killed") this.stage.signalWatchersOf(this.id, "SIGKILL");
    this.runs.push({
      liveUntil: Date.now(),
      reason: "parent_exited",
      lines: this.lines.length,
      mayBePresumed: this.isContained,
    });
    await (this.isContained ? killContainer(agent.process) : agent.end("SIGKILL"));
  }

  /** Returns a new line, and adds it to `expected` as the server must receive it. */
  private compose(role: string, expected: string[], mostWords: number = 10_000): string {
    const { dice } = this;
    const padding = "речь ".repeat(dice.percent(2) ? mostWords : dice.between(0, 200));
    const text = `Line ${expected.length} ${padding}${dice.percent(5) ? SECRET : "."}`;
    const content = role === "user" ? text : [{ type: "text", text }];
    const line = JSON.stringify({ type: role, uuid: dice.uuid(), message: { role, content } });
    expected.push(line.replace(SECRET, "[REDACTED]"));
    return line;
  }

  private async hook(agent: StandInAgent, event: string, fields: object): Promise<void> {
    const status = await agent.hook(event, fields);
    if (status !== 0) this.failedHooks.push(`${event} exited with ${status}`);
  }

  private note(what: string, detail: string = ""): void {
    this.stage.journal.note(what, `${this.id} ${detail}`);
  }
}
