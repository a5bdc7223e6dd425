import type { Identity } from "../process/identity.ts";
import type { Ancestor } from "../process/table.ts";
import type { Format } from "./format.ts";

/** An agent on this machine: its format, and its hooks, processes and files. No reader throws on input that it does not recognise. */
export interface Vendor extends Format {
  /** Null for a payload that is not one of our lifecycle hooks, or that has no valid session id. */
  readHook(payload: unknown): HookReport | null;
  /** Whether it has run this hook, where it also runs those that were installed for another agent. */
  ranHook?(ancestors: () => Iterable<Ancestor>, env: NodeJS.ProcessEnv): boolean;
  /** The durable agent process behind a hook. `ancestors` starts at the hook's parent. */
  findAgent(hook: HookReport, ancestors: Iterable<Ancestor>, env: NodeJS.ProcessEnv): AgentProcess | null;
  /** Headless, it fires no end hook when it is done. */
  exitsSilently?: boolean;
  /** The conversation that a running agent (or its wrapper) holds now, found without any hook. */
  findConversation(pid: number, env: NodeJS.ProcessEnv): FoundConversation | null;
  /** Whether the agent runs this conversation beside its main one. `source` is that of its start hook. */
  runsBeside?(conversation: Conversation, source: string | undefined): boolean;
  /**
   * For an agent that keeps no file of lines: appends what is new to a transcript of our making. With `isLast` the agent
   * has left, and a message that it never finished is written too. This one throws if it cannot read or write.
   */
  mirror?(transcriptPath: string, isLast: boolean): void;
  /** Where a conversation's transcript is now, if it is not at its last known path. */
  locateTranscript(conversation: Conversation, env: NodeJS.ProcessEnv): string | null;
  /** Where an agent goes on with a conversation in a new file: the files before this one, oldest first. */
  earlierTranscripts?(path: string): string[];
  /** The newest such file, where the agent has begun one and no hook has named it yet. */
  latestTranscript?(conversation: Conversation): string | null;
  /** The subagents' transcripts, found without any hook. `ids` are those that the conversation names and we lack. */
  findSubagents?(conversation: Conversation, ids: string[]): SubagentFile[];

  /** A title that the agent keeps outside its transcript. */
  externalTitle?(conversation: Conversation): string | null;
  /** What the live agent itself says that it is doing, where it publishes that. */
  reportedActivity?(conversation: Conversation, agent: Identity): Activity | null;

  /** Where the agent keeps its settings, honouring its own variable for that. */
  configFolder(env: NodeJS.ProcessEnv): string;
  hookSetup: HookSetup;
  /** One headless answer to `instruction` about the text on stdin, with no tools and no hooks. */
  summaryRun?(instruction: string): SummaryRun;
  /** The variables that choose its model's provider, where its hooks are not given them. */
  providerVariables?: RegExp;
}

export type HookSetup = SharedSetup &
  (
    | {
        /** Our hooks go among the user's, in the shape of Claude Code's settings. This is in the agent's own unit. */
        timeout: number;
        ownFile?: undefined;
      }
    | {
        /** The file is ours alone, and this is its text: a list of hooks, or a plugin. It must hold the command. */
        ownFile(hookCommand: string): string;
        timeout?: undefined;
      }
  );

interface SharedSetup {
  /** In the config folder. */
  file: string;
  events: readonly string[];
  /**
   * The prompt and stop hooks that the launcher may spool with no Node. Their payloads must have `session_id`,
   * `transcript_path`, `cwd` and `hook_event_name`. `pidVariable` is the one that `findAgent` goes by, if any.
   */
  shortcut?: { events: readonly string[]; pidVariable?: string };
  /** What the user must still do before installed hooks fire. */
  trustStep: string | null;
  /** What runs its hooks on Windows, if that is no POSIX shell. */
  windowsShell: string | null;
}

export interface SummaryRun {
  /** Program first. */
  command: string[];
  env?: Record<string, string>;
  /** Goes ahead of the text on stdin. */
  preamble?: string;
  /** To be written into the run's scratch folder first, by relative path. */
  files?: Record<string, string>;
  /** The answer, if that is not all that the run printed. Throws the agent's own complaint if that is no answer. */
  readAnswer?(stdout: string): string;
}

export type Activity = "working" | "waiting" | "idle" | "unknown";

export interface Conversation {
  /** Dashless. */
  id: string;
  transcriptPath: string | null;
  cwd: string;
}

export interface FoundConversation extends Conversation {
  /**
   * Absent where the agent says that it is in this one. `held`: of those that are the agent's, it was written to last.
   * `guessed`: only its folder and its time speak for it, so it may be that of another agent, which has since exited.
   */
  basis?: "held" | "guessed";
  /** Those that the agent runs beside it. */
  beside?: Conversation[];
  /** Those that it has left and still has loaded. */
  left?: Conversation[];
}

export interface SubagentFile {
  id: string;
  transcriptPath: string;
}

export interface AgentProcess {
  pid: number;
  /** It answers one prompt and exits. */
  headless: boolean;
  /** Set when the process hosts many sessions: this one lives only while the file exists. */
  sessionLock: string | null;
  /** The process that runs its hooks one after another, if the agent does not wait for them. */
  relay?: number;
}

/** A hook's payload in lastword's terms. `transcriptPath` is always the main transcript's, or null, never a subagent's. */
export type HookReport = Conversation & HookDetail;

export type HookDetail =
  | { kind: "start"; source: string; model: string | null; name: string | null }
  /** `byUser` is false for prompts that the agent makes up for itself. */
  | { kind: "prompt"; byUser: boolean; name: string | null }
  /** A turn is over: finished, failed or interrupted. */
  | { kind: "stop"; lastMessage: string; backgroundTasks: number; schedules: number }
  /** With `endsTurn`, a turn that no `stop` has ended was interrupted. `askedAt` is the agent's own time. */
  | {
      kind: "notification";
      message: string;
      notificationType: string;
      waitsForUser: boolean;
      endsTurn?: boolean;
      askedAt?: number;
    }
  | { kind: "subagent_start"; agentId: string; agentType: string; agentTranscriptPath: string }
  | { kind: "subagent_stop"; agentId: string; agentType: string; agentTranscriptPath: string; lastMessage: string }
  | { kind: "end"; reason: string };
