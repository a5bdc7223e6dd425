import { setTimeout as pause } from "node:timers/promises";
import type { Database } from "../base/database.ts";
import { isElsewhere, isFromEarlierBoot } from "../process/identity.ts";
import { currentRealm } from "../process/probe.ts";
import { gatherEvidence, isAgentGone } from "../sessions/inspect/evidence.ts";
import { type Evidence, endOfGone, hasNoLiveHolder } from "../sessions/model/holders.ts";
import type { Intent } from "../sessions/model/managed/intents.ts";
import type { Progress } from "../sessions/model/managed/progress.ts";
import { isManaged, type ManagedSession } from "../sessions/model/managed/session.ts";
import type { Session } from "../sessions/model/record.ts";
import { isLive, needsSupervisor } from "../sessions/model/record.ts";
import { applyManaged } from "../sessions/store/managed.ts";
import { apply, managedByKey } from "../sessions/store/sessions.ts";
import type { Context } from "./context.ts";
import { crashOf } from "./crash.ts";
import { callerEnvironment } from "./environment.ts";
import { exitStatusOf } from "./pane.ts";
import { movementSince, NEW_INPUT } from "./sleep-blockers.ts";

const LOOK_EVERY_MS = 30;

export function intend(db: Database, { id }: Pick<Session, "id">, intent: Intent): Session | null {
  return applyManaged(db, id, { intent });
}

/** Commits what came of the launch that `seen` shows, to whichever record the session has moved to since. */
export function report(db: Database, seen: ManagedSession, progress: Progress): ManagedSession | null {
  return db.transaction(() => {
    const current = managedByKey(db, seen.managed.key);
    const after = current && applyManaged(db, current.id, { progress, launch: seen.managed.launches });
    return isManaged(after) ? after : null;
  });
}

/** Whether it has gone with its boot or its container, and left nothing that could be signalled. */
export function isLostWithRealm(session: ManagedSession, evidence?: Evidence): boolean {
  const { managed, run } = session;
  if (!needsSupervisor(session)) return false;
  if (isFromEarlierBoot(managed.caller.realm, currentRealm())) return true;
  return (
    isElsewhere(managed.caller.realm, currentRealm()) &&
    (evidence ? hasNoLiveHolder(run, evidence) : isAgentGone(session))
  );
}

/**
 * Closes a run that died unwatched, so that a command decides on what is true. Returns the record as it is then.
 * One that the user has named waits for no lease.
 */
export function catchUp(db: Database, session: Session, isNamed: boolean = false): Session {
  const evidence = gatherEvidence(db, session, null, isNamed);
  if (!isManaged(session)) {
    return apply(db, session.id, { type: "holders_gone", run: session.run.number, evidence }) ?? session;
  }
  if (!isLostWithRealm(session, evidence)) return session;
  const at = evidence.lastAliveAt;
  const status = exitStatusOf(session.managed);
  if (status !== null) report(db, session, { type: "exited", crash: crashOf(session.vendor, status, ""), at });
  const sleep = session.managed.stopping?.sleep;
  if (sleep && movementSince(session, sleep) !== "none")
    report(db, session, { type: "sleep_cancelled", cause: NEW_INPUT });
  const ending = isElsewhere(session.managed.caller.realm, evidence.realm)
    ? endOfGone(session.run, evidence)
    : undefined;
  return report(db, session, { type: "rebooted", at, ending }) ?? session;
}

/** Makes sure that a recorded intent has someone to carry it out. */
export function supervise({ db, services }: Context, session: Session | null): void {
  if (session && isLive(session)) services.ensureWatcher(db, session.id, callerEnvironment());
}

/** Follows a session until `isDone` or the deadline, and returns it as it is then. Null if it is no longer managed. */
export async function waitFor(
  context: Context,
  key: string,
  timeoutMs: number,
  isDone: (session: ManagedSession) => boolean,
): Promise<ManagedSession | null> {
  const { db } = context;
  for (const deadline = performance.now() + timeoutMs; ; await pause(LOOK_EVERY_MS)) {
    const session = managedByKey(db, key);
    supervise(context, session);
    if (!session || isDone(session) || performance.now() >= deadline) return session;
  }
}
