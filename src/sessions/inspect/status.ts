import type { Database } from "../../base/database.ts";
import { messageOf } from "../../base/errors.ts";
import { probe } from "../../process/probe.ts";
import type { Activity } from "../../vendors/vendor.ts";
import type { End, EndCause } from "../model/end.ts";
import type { Session, State } from "../model/record.ts";
import { isLive } from "../model/record.ts";
import { activityOf } from "./activity.ts";
import { checkTranscript, isAgentGone } from "./evidence.ts";
import { watcherOf } from "./ownership.ts";

/** What is true of a session at this moment, which its record alone cannot tell. */
export interface Status {
  state: State | "lost";
  activity: Activity | null;
  pid: number | null;
  watcherPid: number | null;
  /** It runs with no process to watch. */
  unmonitored: boolean;
  /** A few words for the state column, such as an exit status. */
  note: string | null;
  /** Sentences that say how the state and the activity are known. */
  evidence: string[];
}

const END_SENTENCES: Record<EndCause, (end: End) => string> = {
  hook: ({ reason }) => `The agent's end hook gave the reason ${reason}.`,
  agent_gone: () => "The agent exited without an end hook.",
  reboot: () => "The machine went down while the agent was running.",
  idle: () => "It had no process to watch and stayed silent for too long. Its next hook reopens it.",
  server: ({ reason }) => `The server ended it (${reason}).`,
  lastword: ({ detail }) => `lastword ended the run: ${detail}.`,
};

export function statusOf(db: Database, session: Session): Status {
  const { run, state } = session;
  const status: Status = {
    state,
    activity: null,
    pid: null,
    watcherPid: isLive(session) ? (watcherOf(db, session.id)?.pid ?? null) : null,
    unmonitored: false,
    note: state === "ended" && run.end ? (run.end.detail ?? run.end.reason) : null,
    evidence: run.end ? [END_SENTENCES[run.end.cause](run.end)] : [],
  };
  if (state !== "running") return status;
  status.evidence.push(...transcriptProblems(session));
  if (isAgentGone(run)) {
    return { ...status, state: "lost", evidence: ["The agent is gone, and nothing has closed its run yet."] };
  }
  const holders = run.holders.map(({ process }) => ({ pid: process.pid, liveness: probe(process) }));
  const holder =
    holders.find(({ liveness }) => liveness === "alive") ?? holders.find(({ liveness }) => liveness !== "gone");
  const { activity, because } = activityOf(session);
  const process = !holder
    ? "It is unmonitored: the agent's process was not found, so only an end hook or a long silence ends it."
    : holder.liveness === "alive"
      ? `The agent's process ${holder.pid} is alive.`
      : `Whether process ${holder.pid} lives cannot be told from here, so it is taken to.`;
  return {
    ...status,
    activity,
    pid: holder?.pid ?? null,
    unmonitored: !holder,
    note: holder ? null : "unmonitored",
    evidence: [...status.evidence, process, `It is ${activity} because ${because}.`],
  };
}

function transcriptProblems({ transcriptPath }: Session): string[] {
  try {
    checkTranscript(transcriptPath);
    return [];
  } catch (error) {
    return [messageOf(error)];
  }
}
