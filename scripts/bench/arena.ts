import { randomUUID } from "node:crypto";
import { kill, Sandbox } from "../../test/support/sandbox.ts";
import { until } from "../../test/support/until.ts";
import { type Conversation, installHooks, newConversation, StandInAgent, wireId } from "../support/agent.ts";
import { writeTranscript } from "./lines.ts";
import { timed } from "./meters.ts";
import { KCAP } from "./peers.ts";
import type { Received, Recorder } from "./recorder.ts";

/** kcap sends nothing below 10 lines. */
export const FEW_LINES = 12;
const DEADLINE_MS_PER_LINE = 1;

export interface Session extends Conversation {
  agent: StandInAgent;
  watcher: number;
  received: Received;
  startHookMs: number;
}

/** One tool, installed in a sandbox of its own. */
export class Contender {
  constructor(
    private readonly tool: "lastword" | "kcap",
    readonly box: Sandbox,
    private readonly hookCommand: string,
    private readonly recorder: Recorder,
  ) {}

  /** An agent fires its start hook on a transcript of so many lines. Resolves once they are all at the server. */
  async open(lines: number = FEW_LINES): Promise<Session> {
    const conversation = newConversation(this.box, randomUUID());
    const id = wireId(conversation.id);
    writeTranscript(conversation.transcript, lines);
    const agent = new StandInAgent(this.box, conversation, this.hookCommand);
    await agent.order("file", conversation.transcript);
    const startHookMs = await this.fire(agent, "SessionStart", { source: "startup" });
    const received = this.recorder.of(id);
    await until(
      () => received.lines === lines,
      `${lines} lines from ${this.tool}`,
      40_000 + lines * DEADLINE_MS_PER_LINE,
    );
    const isWatcher = new RegExp(` watch(-detached)? ${id}`);
    const { pid } = await until(
      () => this.box.processes().find(({ command }) => isWatcher.test(command)),
      "the watcher",
    );
    return { ...conversation, agent, watcher: pid, received, startHookMs };
  }

  /** How long the agent waits for a hook. */
  fire(agent: StandInAgent, event: string, fields: object): Promise<number> {
    return timed(async () => {
      const status = await agent.hook(event, fields);
      if (status !== 0)
        throw new Error(`${this.tool}'s ${event} hook exited with ${status}: ${agent.process.output.stderr}`);
    });
  }

  /** Leaves nothing running that could disturb the next sample. */
  async close({ agent, watcher }: Session): Promise<void> {
    await agent.end("SIGKILL");
    // kcap would take seconds to notice. lastword is left to finish, or its next hook would start a recovery.
    if (this.tool === "kcap") kill(watcher);
    await until(() => this.box.processes().every(({ pid }) => pid !== watcher), "the watcher to exit");
  }
}

/** The sandboxes of one measure, and the server that all contenders share. */
export class Arena {
  private readonly boxes: Sandbox[] = [];

  constructor(
    private readonly recorder: Recorder,
    private readonly url: string,
    readonly isQuick: boolean,
  ) {}

  sandbox(): Sandbox {
    const box = new Sandbox();
    this.boxes.push(box);
    return box;
  }

  async lastword(): Promise<Contender> {
    const box = this.sandbox();
    box.configure({ server: { url: this.url } });
    return new Contender("lastword", box, await installHooks(box), this.recorder);
  }

  kcap(via: "npm's launcher" | "its binary" = "npm's launcher"): Contender {
    const box = this.sandbox();
    Object.assign(box.env, KCAP.env(this.url));
    box.env.BENCH_KCAP = via === "its binary" ? KCAP.binary : KCAP.launcher;
    return new Contender("kcap", box, '"$BENCH_KCAP" hook --claude --no-update-check', this.recorder);
  }

  async clear(): Promise<void> {
    await Promise.all(this.boxes.splice(0).map((box) => box.dispose()));
  }
}
