import type { Database } from "../../base/database.ts";
import { digestOf } from "../../conversation/digest.ts";
import { type Digest, WATCHER_LOST, type Worktree } from "../../protocol/views.ts";
import type { Session } from "../model/record.ts";
import { activityOf } from "./activity.ts";
import { readAll, resumedAt } from "./conversation.ts";
import { isAgentGone } from "./evidence.ts";
import { finalWorktree, readWorktree } from "./worktree.ts";

/** From the transcripts on this machine. */
export async function digestOfSession(db: Database, session: Session): Promise<Digest> {
  return digestWith(session, await (session.run.end ? finalWorktree(db, session) : readWorktree(session)));
}

export function digestWith(session: Session, worktree: Worktree | null): Digest {
  const { run, cwd } = session;
  const transcripts = readAll(session);
  const isOver = run.end !== null || isAgentGone(session);
  // The agent's own word may be a later process's by now.
  const asSettled = run.end?.settled ? { ...session, run: { ...run, holders: [] } } : session;
  const { activity, hint } = activityOf(asSettled, { until: run.end?.until });
  return digestOf(transcripts, {
    cwd,
    worktree,
    isWorking: !isOver && activity !== "idle",
    hint: run.end?.lastTurn ? run.end.lastTurn.hint : hint,
    resumedAt: resumedAt(session),
    isPresumed: run.end?.detail === WATCHER_LOST,
  });
}
