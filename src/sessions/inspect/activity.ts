import { linesFromEnd } from "../../transcript/scan.ts";
import type { Format } from "../../vendors/format.ts";
import { readLine } from "../../vendors/formats.ts";
import { VENDORS } from "../../vendors/index.ts";
import type { Turn, Verdict } from "../model/activity.ts";
import { judgeActivity } from "../model/activity.ts";
import type { Session } from "../model/record.ts";
import { transcriptSize } from "./evidence.ts";

const MAX_BYTES_READ = 16 * 1024 * 1024;
const MAX_RECORDS_READ = 500;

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
