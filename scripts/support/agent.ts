import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { type Sandbox, type Started, which } from "../../test/support/sandbox.ts";

/** Obeys one order a line, and answers each. A shell, because hundreds of them must cost next to nothing. */
const PROGRAM = `
export CLAUDE_PID=$$
while read -r order argument; do
  case $order in
    file) file=$argument ;;
    line) printf '%s\\n' "$argument" >>"$file" ;;
    part) printf '%s' "$argument" >>"$file" ;;
    hook) printf '%s' "$argument" | sh -c "$1" >/dev/null ;;
    doomed) printf '%s' "\${argument#* }" | '${which("timeout")}' -s KILL "\${argument%% *}" sh -c "$1" >/dev/null ;;
  esac
  echo $?
done`;

export interface Conversation {
  id: string;
  transcript: string;
}

export interface Placement {
  /** The command line that runs the agent's, such as `contained`. */
  wrap?: (...command: string[]) => string[];
  env?: Record<string, string>;
}

/** Runs `lastword install` in the sandbox, and returns the hook command that it gave Claude Code. */
export async function installHooks(box: Sandbox): Promise<string> {
  const { code, stderr } = await box.run(["install", "--vendor", "claude"]);
  if (code !== 0) throw new Error(`lastword install failed: ${stderr}`);
  const { hooks } = JSON.parse(readFileSync(join(box.home, ".claude", "settings.json"), "utf8"));
  return hooks.SessionStart[0].hooks[0].command;
}

export function newConversation(box: Sandbox, id: string): Conversation {
  const transcript = join(box.home, ".claude", "projects", "project", `${id}.jsonl`);
  mkdirSync(dirname(transcript), { recursive: true });
  return { id, transcript };
}

export const wireId = (id: string): string => id.replaceAll("-", "");

/** A real process named `claude` that writes a transcript and fires hooks as Claude Code does. */
export class StandInAgent {
  readonly process: Started;
  private readonly answers: ((status: number | null) => void)[] = [];
  private isGone = false;

  constructor(
    private readonly box: Sandbox,
    private readonly conversation: Conversation,
    hookCommand: string,
    { wrap = (...command) => command, env }: Placement = {},
  ) {
    // Not on the sandbox's PATH, where it could be taken for a model to ask.
    const program = join(box.root, "claude");
    if (!existsSync(program)) symlinkSync(which("sh") as string, program);
    const [first = "", ...args] = wrap(program, "-c", PROGRAM, "claude", hookCommand);
    this.process = box.spawn(first, args, { env });
    const stdout = this.process.child.stdout as NodeJS.ReadableStream;
    createInterface({ input: stdout }).on("line", (status) => this.answers.shift()?.(Number(status)));
    void this.process.exited.then(() => {
      this.isGone = true;
      for (const answer of this.answers.splice(0)) answer(null);
    });
    void this.order("file", conversation.transcript);
  }

  /** Resolves to the order's exit status, or to null if the agent died first. */
  order(order: "file" | "line" | "part" | "hook" | "doomed", argument: string): Promise<number | null> {
    if (this.isGone) return Promise.resolve(null);
    this.process.child.stdin?.write(`${order} ${argument}\n`);
    return new Promise((resolve) => this.answers.push(resolve));
  }

  /** With `killAfterMs`, the hook and all that it runs are killed if it takes longer. */
  hook(event: string, fields: object = {}, killAfterMs?: number): Promise<number | null> {
    const { id, transcript } = this.conversation;
    const payload = { session_id: id, transcript_path: transcript, cwd: this.box.project, hook_event_name: event };
    const text = JSON.stringify({ ...payload, ...fields });
    return killAfterMs ? this.order("doomed", `${killAfterMs / 1000} ${text}`) : this.order("hook", text);
  }

  /** Resolves once the process is gone, whatever hook it may have left running. */
  end(signal: NodeJS.Signals | null): Promise<void> {
    const { child } = this.process;
    const cause = child.signalCode ?? child.exitCode;
    if (cause !== null) throw new Error(`The agent of ${this.conversation.id} was ended by something else (${cause}).`);
    const exited = new Promise<void>((resolve) => child.once("exit", () => resolve()));
    if (signal) child.kill(signal);
    else child.stdin?.end();
    return exited;
  }
}
