import { closeSync } from "node:fs";
import type { Database } from "../base/database.ts";
import { messageOf } from "../base/errors.ts";
import { poll } from "../process/probe.ts";
import { activityOf } from "../sessions/inspect/activity.ts";
import { readingsSince } from "../sessions/inspect/conversation.ts";
import { transcriptSize } from "../sessions/inspect/evidence.ts";
import type { Sleep } from "../sessions/model/managed/record.ts";
import { guestsOf, type ManagedSession } from "../sessions/model/managed/session.ts";
import type { Session } from "../sessions/model/record.ts";
import { sessionsHeldBy } from "../sessions/store/sessions.ts";
import { LF, openIfReadable, readAt } from "../transcript/open.ts";
import { FORMATS } from "../vendors/formats.ts";
import { busyChildOf } from "./group.ts";
import { isEmpty } from "./launch-plan.ts";
import { LaunchPane } from "./pane.ts";
import type { Tmux } from "./tmux.ts";

// A blocker completes "It cannot sleep because ...". Doubt is a blocker too.

export const NEW_INPUT = "new input reached its transcript";
const ATTACHED = "a client is attached";

/** The blockers that the record and the transcript show. This is quick enough for a transaction. */
export function plainBlockers(db: Database, session: ManagedSession): string[] {
  const { managed, run, transcriptPath } = session;
  const size = transcriptSize(transcriptPath);
  // The agent's own word and our evidence must both say idle, so each is asked without the other.
  const verdicts = [activityOf({ ...session, run: { ...run, holders: [] } }), activityOf(session)];
  const busy = verdicts.find(({ activity }) => activity !== "idle");
  const isWaiting = verdicts.some(({ activity }) => activity === "waiting");
  const isShared = managed.launch?.astray || guestsOf(session).some(({ process }) => poll(process) !== "gone");
  const agent = managed.launch?.agent;
  const isBusyBeside = (other: Session): boolean => other.id !== session.id && activityOf(other).activity !== "idle";
  return [
    managed.held && "it is on hold",
    managed.clients.some((client) => poll(client) !== "gone") && ATTACHED,
    managed.inbox.length > 0 && "a message is waiting in its inbox",
    isWaiting && "it is waiting for permission or an answer",
    busy &&
      !isWaiting &&
      `it is ${busy.activity === "unknown" ? "not known to be idle" : busy.activity}: ${busy.because}`,
    agent && sessionsHeldBy(db, agent).some(isBusyBeside) && "a side conversation of its agent is not idle",
    run.schedules > 0 && "it has a scheduled task",
    isShared && "another process has its conversation open",
    size === 0 && !isEmpty(session) && "its transcript is gone, so it could not be resumed",
    isTorn(transcriptPath, size) && "the last line of its transcript is torn or still being written",
  ].filter((blocker) => typeof blocker === "string");
}

/** The blockers that only tmux shows. */
export async function paneBlockers(tmux: Tmux, { managed }: ManagedSession): Promise<string[]> {
  const pane = new LaunchPane(tmux, managed);
  try {
    const [clients, panes] = await Promise.all([pane.countClients(), pane.countPanes()]);
    if (clients > 0) return [ATTACHED];
    return panes === 1 ? [] : [panes === 0 ? "its pane cannot be found" : "other panes are open beside it"];
  } catch (error) {
    return [messageOf(error).replace(/\.$/, "")];
  }
}

export async function childBlockers(session: ManagedSession): Promise<string[]> {
  // A hook is a child too, and is busy for a moment after each turn, so it takes two looks.
  const child = (await busyChildOf(session)) && (await busyChildOf(session));
  return child ? [`its child process ${child.pid} (${child.name}) is busy`] : [];
}

/**
 * What has been written since the fingerprint was taken. Agents write bookkeeping as they exit, which is no movement;
 * a record that we do not know counts as input.
 */
export function movementSince(session: ManagedSession, sleep: Sleep): "none" | "moved" | "unanswered" {
  const { transcriptPath: path } = session;
  const size = transcriptSize(path);
  // Gemini deletes an empty session's file as it exits.
  if (path === null || size < sleep.transcriptSize) return isEmpty(session) ? "none" : "moved";
  let movement: "none" | "moved" | "unanswered" = "none";
  let hasReply = false;
  for (const { role, turn, entries } of readingsSince(FORMATS[session.vendor], path, sleep.transcriptSize)) {
    if (role === "bookkeeping") continue;
    const isInput = role !== "conversation" || entries.some(({ kind }) => kind === "prompt");
    hasReply = !isInput && (hasReply || entries.some(({ kind }) => kind === "reply"));
    // A turn that the kill itself closed has no reply in it.
    if (isInput || turn === "open" || turn === "started") movement = "unanswered";
    else if (movement === "none" || (turn === "closed" && hasReply)) movement = "moved";
  }
  return movement === "none" && isTorn(path, size) ? "moved" : movement;
}

function isTorn(path: string | null, size: number): boolean {
  if (path === null || size === 0) return false;
  const fd = openIfReadable(path);
  if (fd === null) return true;
  try {
    return readAt(fd, Buffer.alloc(1), size - 1)[0] !== LF;
  } finally {
    closeSync(fd);
  }
}
