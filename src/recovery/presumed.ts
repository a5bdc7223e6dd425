// A run in another container that was presumed over may have a live agent. If that fires no more hooks, only this sends its lines.

import type { Database } from "../base/database.ts";
import { WATCHER_LOST } from "../protocol/views.ts";
import { lastWriteOf } from "../sessions/inspect/containers.ts";
import { transcriptSize } from "../sessions/inspect/evidence.ts";
import type { Session } from "../sessions/model/record.ts";
import { forgetFact, presumedIds, setFact } from "../sessions/store/facts.ts";
import { apply, getSession } from "../sessions/store/sessions.ts";

/** What is written later than this is taken for another agent's, which is not being recorded. */
const FOLLOW_MS = 60 * 60 * 1000;

export function followIfPresumed(db: Database, { id, run }: Session): void {
  if (run.end?.detail === WATCHER_LOST) setFact(db, `presumed:${id}`, true);
}

function workFor(session: Session | null): "forget" | "send" | null {
  const end = session?.run.end;
  if (!session?.listed || end?.detail !== WATCHER_LOST) return "forget";
  const hasGrown = end.until !== undefined && transcriptSize(session.transcriptPath) > end.until;
  if (hasGrown && lastWriteOf(session) - end.endedAt <= FOLLOW_MS) return "send";
  return Date.now() - end.endedAt > FOLLOW_MS ? "forget" : null;
}

export function hasPresumedWork(db: Database): boolean {
  return presumedIds(db).some((id) => workFor(getSession(db, id)) !== null);
}

export function followPresumed(db: Database): void {
  for (const id of presumedIds(db)) {
    const session = getSession(db, id);
    const work = workFor(session);
    if (work === "forget") forgetFact(db, `presumed:${id}`);
    if (work !== "send" || !session) continue;
    const { run, transcriptPath } = session;
    apply(db, id, { type: "late_lines", run: run.number, transcriptSize: transcriptSize(transcriptPath) });
  }
}
