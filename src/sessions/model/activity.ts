import type { Activity } from "../../vendors/vendor.ts";
import type { Cue } from "./record.ts";

/** Activity is derived each time and never stored. */
export interface Verdict {
  activity: Activity;
  /** Completes "It is working because ...". */
  because: string;
}

/** What the end of a transcript says. */
export interface Turn {
  state: "open" | "closed" | "none" | "unreadable";
  /** The offset at which the record that says so ends. */
  offset: number;
}

export interface Signs {
  reported: Activity | null;
  turn: Turn;
  cue: Cue | null;
  runningSubagents: number;
  backgroundTasks: number;
}

/** Busy is tested first. Silence counts for nothing: a tool call can be quiet for hours. */
export function judgeActivity({ reported, turn, cue, runningSubagents, backgroundTasks }: Signs): Verdict {
  if (reported && reported !== "unknown") return { activity: reported, because: "the agent itself says so" };
  const isKnown = turn.state === "open" || turn.state === "closed";
  const latest = cue && !(isKnown && turn.offset > cue.transcriptSize) ? cue.kind : turn.state;
  const verdict = VERDICTS[latest];
  if (verdict.activity === "working" || verdict.activity === "waiting") return verdict;
  if (runningSubagents > 0) return { activity: "working", because: "a subagent is running" };
  if (backgroundTasks > 0) return { activity: "working", because: "its last turn left background work running" };
  return verdict;
}

const VERDICTS: Record<Cue["kind"] | Turn["state"], Verdict> = {
  prompted: { activity: "working", because: "it has accepted a prompt and not answered yet" },
  open: { activity: "working", because: "its transcript ends inside a turn" },
  asking: { activity: "waiting", because: "it has asked for permission or an answer" },
  stopped: { activity: "idle", because: "its last hook reported the end of a turn" },
  closed: { activity: "idle", because: "the last turn in its transcript is over" },
  resumed: { activity: "idle", because: "it has not been prompted since it was resumed" },
  none: { activity: "idle", because: "it has had no prompt yet" },
  unreadable: { activity: "unknown", because: "its transcript is in a format that lastword does not recognise" },
};
