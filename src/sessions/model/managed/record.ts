import type { Terms } from "../../../config/terms.ts";
import type { Identity } from "../../../process/identity.ts";
import type { Realm } from "../../../process/table.ts";
import type { ProposedEnd } from "../end.ts";

/** What only a session launched by lastword has. It moves from record to record as the agent changes conversation. */
export interface Managed {
  /** Names the session across its conversations. It is the id that the session began with. */
  key: string;
  ephemeral: boolean;
  /** Listed only under `ls --all`. */
  draft: boolean;
  held: boolean;
  /** Where the agent is launched. */
  folder: string;
  /** The user's own arguments for the agent. */
  args: string[];
  caller: Caller;
  /** This conversation has had a turn, so it may never be replaced by a blank one. */
  used: boolean;
  /** The last prompt, answer, launch, detach or release. */
  activeAt: number;
  /** Oldest first. */
  inbox: Message[];
  /** The `lastword attach` processes that are attached, or about to be. */
  clients: Identity[];
  /** The last client has left, and eviction has not been considered yet. */
  deserted: boolean;
  /** It is to start, but has no slot yet. */
  queued: boolean;
  launches: number;
  /** Null while nothing that we launched can be alive. */
  launch: Launch | null;
  /** How many panes in a row have vanished. */
  vanished: number;
  /** Set exactly while the state is `stopping`. */
  stopping: Stopping | null;
  /** Why the last attempt to sleep was cancelled. The name is part of the stored format. */
  stirredBy: string | null;
  /** Set while the state is `crashed`. */
  crash: Crash | null;
}

/** Of the command that last asked for a launch. Its environment holds secrets, and is kept in a file. */
export interface Caller extends Terms {
  server: string;
  realm: Realm;
}

export interface Launch {
  at: number;
  /** The transcript's size before this launch, if it resumes one. */
  resumedFrom: number | null;
  pane: Pane | null;
  /** The program that the pane started, which may be only a shim of the agent. */
  program: Identity | null;
  /** The process that sends the hooks. */
  agent: Identity | null;
  firstHookAt: number | null;
  /** The reason in the agent's end hook. The run stays open until the agent has really left. */
  endReason: string | null;
  /** The agent has opened the conversation of another live managed session, where this one cannot follow. */
  astray: boolean;
}

export interface Pane {
  /** tmux's own, such as `%3`. */
  id: string;
  /** It leads the agent's process group. */
  wrapper: Identity;
}

export interface Stopping {
  next: "starting" | "parked" | "hibernated" | "crashed" | "removed";
  ending: ProposedEnd;
  /** From here on there is no way back to the same process. */
  signalled: boolean;
  sleep: Sleep | null;
  crash: Crash | null;
}

export interface Sleep {
  trigger: "asked" | "pressure" | "idle" | "empty";
  /** The transcript's part of the quiet fingerprint. Inbox, hold and clients end a sleep by their own transitions. */
  transcriptSize: number;
}

export interface Crash {
  /** A few words, such as "exit 3". */
  note: string;
  cause: "exit" | "signal" | "launch" | "reboot";
  /** The last screen, or the whole error of a launch. */
  detail: string;
}

export interface Message {
  id: string;
  text: string;
  /** Saved before each paste, so that whoever comes next knows where in which transcript to look first. */
  typed: Typed | null;
}

export interface Typed {
  conversation: string;
  path: string | null;
  offset: number;
  launch: number;
  /** In that launch. */
  pastes: number;
  /** A prompt hook has fired since the last paste. */
  isHeard: boolean;
}

export type ManagedSetup = Pick<
  Managed,
  "key" | "ephemeral" | "folder" | "args" | "caller" | "used" | "activeAt" | "inbox"
>;

export function newManaged(setup: ManagedSetup): Managed {
  return {
    draft: false,
    held: false,
    clients: [],
    deserted: false,
    queued: false,
    launches: 0,
    launch: null,
    vanished: 0,
    stopping: null,
    stirredBy: null,
    crash: null,
    ...setup,
  };
}

/** The variable that tells a hook which launch its agent may belong to: `<key>:<launch>:<the program's PID>`. */
export const LAUNCH_VARIABLE = "LASTWORD_LAUNCH";
