// What a session is doing. Its watcher's verdict stands if it gives one; for other clients, hooks and lines tell.

import type { Database } from "../../../base/database.ts";
import { type CueKind, judgeActivity, type Verdict } from "../../../conversation/activity.ts";
import type { RunStatus } from "../../requests.ts";
import { ensureStream } from "./lines.ts";
import { type Readers, STREAM_ROWS, type StreamRow } from "./readers.ts";

const LATEST_RUN = "(SELECT max(id) FROM runs WHERE session = ?1)";

/** As the watcher told it, less its gaps. */
export type ToldStatus = Pick<RunStatus, "activity" | "hint" | "worktree">;

export function recordStatus(
  db: Database,
  session: number,
  { started_at, activity, hint, worktree, gaps }: RunStatus,
): void {
  for (const { agent_id, line, cause, bytes } of gaps ?? []) {
    db.run(
      "INSERT OR IGNORE INTO gaps VALUES (?, ?, ?, ?)",
      ensureStream(db, session, agent_id ?? null).id,
      line,
      cause,
      bytes,
    );
  }
  const run = db.get<{ id: number; isOpen: number; status: string | null }>(
    "SELECT id, is_open AS isOpen, status FROM runs WHERE session = ? AND started_at = ?",
    session,
    started_at ?? null,
  );
  // A live status can be overtaken by the run's end.
  if (!run || (activity && !run.isOpen)) return;
  const before: ToldStatus = JSON.parse(run.status ?? "{}");
  // What git said while the run was open is not what it left.
  const status: ToldStatus = {
    activity,
    hint,
    worktree: worktree ?? (!before.activity === !activity ? before.worktree : null),
  };
  db.run("UPDATE runs SET status = ? WHERE id = ?", JSON.stringify(status), run.id);
  if (activity) setActivity(db, session, activity);
}

/** What a hook says stands until a line that arrives after it says otherwise. */
export function recordCue(db: Database, session: number, cue: CueKind, waitingFor: string | null): void {
  db.run("UPDATE sessions SET cue = ?, waiting_for = ? WHERE key = ?", cue, waitingFor, session);
  db.run("UPDATE streams SET activity_line = last_line WHERE session = ?", session);
}

export function refreshActivity(db: Database, readers: Readers, session: number): void {
  if (!db.get(`SELECT 1 FROM runs WHERE id = ${LATEST_RUN} AND is_open AND status IS NULL`, session)) return;
  setActivity(db, session, verdictOf(db, readers, session).activity);
}

export function verdictOf(db: Database, readers: Readers, session: number): Verdict {
  const [main, ...subagents] = db.all<StreamRow>(
    `${STREAM_ROWS} AND session = ? AND NOT is_stopped ORDER BY agent_id LIMIT 65`,
    session,
  );
  const cue = db.get<{ kind: CueKind | null }>("SELECT cue AS kind FROM sessions WHERE key = ?", session)?.kind;
  const state = readers.stateOf(main as StreamRow);
  const others = subagents.map((stream) => ({ cueLine: stream.cueLine, ...readers.stateOf(stream) }));
  // A notification does not say whose call it is about. It was a subagent's if one has gone on and no other is open.
  const isAnswered =
    cue === "asking" &&
    others.some(({ answeredAt, cueLine }) => answeredAt > cueLine) &&
    [state, ...others].every(({ calls }) => calls.every(({ delegates }) => delegates));
  return judgeActivity(state, {
    reported: null,
    cue: cue && !isAnswered ? { kind: cue, at: main?.cueLine ?? -1 } : null,
    runningSubagents: others.filter(({ phase }) => phase === "open").length,
    backgroundTasks: 0,
  });
}

/** A question's text lasts as long as that wait. */
function setActivity(db: Database, session: number, activity: string): void {
  db.run(
    "UPDATE sessions SET activity = ?2, waiting_for = iif(activity = 'waiting', NULL, waiting_for) WHERE key = ?1 AND activity != ?2",
    session,
    activity,
  );
}
