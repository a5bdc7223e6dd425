import { linesFromEnd } from "../../transcript/scan.ts";
import type { Format } from "../../vendors/format.ts";
import { readLine } from "../../vendors/formats.ts";
import { VENDORS } from "../../vendors/index.ts";
import type { Activity } from "../../vendors/vendor.ts";
import type { Cue, Session } from "../model/record.ts";
import { transcriptSize } from "./evidence.ts";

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

const MAX_BYTES_READ = 16 * 1024 * 1024;
const MAX_RECORDS_READ = 500;

/** Busy is tested first. Silence counts for nothing: a tool call can be quiet for hours. */
function judgeActivity({ reported, turn, cue, runningSubagents, backgroundTasks }: Signs): Verdict {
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

export function lastTurn(format: Format, path: string | null): Turn {
  let offset = transcriptSize(path);
  let state: Turn["state"] = "none";
  let records = 0;
  for (const line of path === null ? [] : linesFromEnd(path, MAX_BYTES_READ)) {
    const { turn, role } = readLine(format, line);
    if (turn) return { state: turn, offset };
    if (role === "unknown") state = "unreadable";
    if (++records >= MAX_RECORDS_READ) return { state: "unreadable", offset };
    offset -= Buffer.byteLength(line) + 1;
  }
  return { state: offset > MAX_BYTES_READ / 2 ? "unreadable" : state, offset };
}

/** For a session whose agent lives. */
export function activityOf(session: Session): Verdict {
  const vendor = VENDORS[session.vendor];
  const { holders, cue, subagents, backgroundTasks } = session.run;
  const reports = holders.map(({ process }) => vendor.reportedActivity(session, process));
  const running = subagents.filter(
    ({ stop, transcriptPath }) => !stop && lastTurn(vendor, transcriptPath).state !== "closed",
  );
  return judgeActivity({
    reported: reports.find((activity) => activity !== "idle") ?? (reports.every(Boolean) ? (reports[0] ?? null) : null),
    turn: lastTurn(vendor, session.transcriptPath),
    cue,
    runningSubagents: running.length,
    backgroundTasks,
  });
}
