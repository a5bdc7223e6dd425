import type { Database } from "../base/database.ts";
import { readMain } from "../sessions/inspect/conversation.ts";
import { transcriptSize } from "../sessions/inspect/evidence.ts";
import type { Sleep } from "../sessions/model/managed/record.ts";
import { destinationOf, type ManagedSession } from "../sessions/model/managed/session.ts";
import { managedByKey } from "../sessions/store/sessions.ts";
import type { Context } from "./context.ts";
import { discoverConversation } from "./discovery.ts";
import { isEmpty } from "./launch-plan.ts";
import { intend, supervise, waitFor } from "./records.ts";
import { childBlockers, movementSince, NEW_INPUT, paneBlockers, plainBlockers } from "./sleep-blockers.ts";

/** Both waits of a stop, and time to spare for a supervisor that has to be started first. */
export const STOP_TIMEOUT_MS = 25_000;

/** The one way into sleep. Commits it if the session is quiet, and otherwise returns what blocks it. */
export async function beginSleep(context: Context, seen: ManagedSession, trigger: Sleep["trigger"]): Promise<string[]> {
  const { db, tmux } = context;
  const { key, launches } = seen.managed;
  if (discoverConversation(context, seen)) return ["it has a conversation that was not known a moment ago"];
  const sleep = { trigger, transcriptSize: transcriptSize(seen.transcriptPath) };
  const blockers = new Set([...plainBlockers(db, seen), ...(await paneBlockers(tmux, seen))]);
  const found = blockers.size > 0 ? [...blockers] : await childBlockers(seen);
  if (found.length > 0) return found;
  const late = db.transaction(() => {
    const session = managedByKey(db, key);
    if (session?.id !== seen.id || session.managed.launches !== launches) return ["it has just been restarted"];
    if (session.state !== "running") return [`it is ${session.state}`];
    const remaining = stillQuiet(db, session, sleep);
    if (remaining.length === 0) intend(db, session, { type: "sleep", sleep, at: Date.now() });
    return remaining;
  });
  supervise(context, managedByKey(db, key));
  return late;
}

/** The blockers that have come up since the fingerprint was taken. */
export function stillQuiet(db: Database, session: ManagedSession, sleep: Sleep): string[] {
  if (movementSince(session, sleep) !== "none") return [NEW_INPUT];
  return sleep.trigger === "empty" && !isEvictable(session) ? ["it is no longer empty"] : plainBlockers(db, session);
}

export function isEvictable(session: ManagedSession): boolean {
  const { name, title } = session;
  if (name !== null || title?.source === "user" || !isEmpty(session)) return false;
  // An empty session's record has no title, but the user may have named it inside the agent.
  return readMain(session).state.givenTitle?.source !== "user";
}

/** Waits until a sleep has come about or been given up. */
export function sleepOutcome(context: Context, key: string): Promise<ManagedSession | null> {
  return waitFor(
    context,
    key,
    STOP_TIMEOUT_MS,
    (session) => session.state !== "stopping" || destinationOf(session) !== "hibernated",
  );
}
