// What a watcher does once state.db has been deleted or moved, usually with the whole home.

import { existsSync } from "node:fs";
import type { Database } from "../base/database.ts";
import { attempt } from "../base/errors.ts";
import { allowNewHome, homePath } from "../base/home.ts";
import { BUILTIN } from "../config/settings.ts";
import { ownIdentity } from "../process/probe.ts";
import { crossesThreshold } from "../sessions/inspect/threshold.ts";
import { isLive, type Session } from "../sessions/model/record.ts";
import { pendingOf } from "../sessions/store/outbox.ts";
import { register } from "../sessions/store/ownership.ts";
import { apply, getSession, putSession } from "../sessions/store/sessions.ts";
import { moveToMemory, openState } from "../sessions/store/state-db.ts";

/** Why a watcher has no more to do, though its run may be open. */
export type Displaced = "replaced" | "state_deleted";

/** Called on each turn. Null if the watcher is to go on, with its session in memory. */
export function goOnWithoutHome(db: Database, known: Session): Displaced | null {
  const session = attempt(() => getSession(db, known.id), null) ?? known;
  const { id, vendor, run, transcriptPath } = session;
  const isServerGone = run.server === BUILTIN && !existsSync(homePath("server.db"));
  // Whoever deletes the transcript as well is clearing everything away, and wants no process or new home left.
  const isClearedAway = !existsSync(transcriptPath ?? "") && (isServerGone || run.holders.length === 0);
  if (isClearedAway) return "state_deleted";
  const owesStart = (): boolean => pendingOf(db, id).some(({ event }) => event.kind === "start");
  // The home that was made for the new server can be deleted in its turn.
  if (!db.isInMemory || (isServerGone && run.announced && !owesStart())) {
    const isWorthIt = run.announced || crossesThreshold(vendor, transcriptPath);
    if (!isWorthIt || (isServerGone && run.end?.settled)) return "state_deleted";
    moveToMemory(db, id);
    // A supervisor needs the home's tmux socket and launch files, so a managed agent is only observed from here on.
    putSession(db, { ...session, rev: session.rev + 1, managed: null });
    register(db, id, { process: ownIdentity(), isReservation: false });
    // Another session's watcher may have started the new server already.
    if (run.server === BUILTIN && !run.end?.settled) {
      allowNewHome();
      apply(db, id, { type: "resend" });
    }
  }
  return run.end ? null : lookForSuccessor(db, session);
}

/** The agent's next hook makes a new record, with a watcher that sends the rest and the one end. */
function lookForSuccessor(db: Database, session: Session): Displaced | null {
  const theirs = existsSync(db.path) ? attempt(() => recordInNewHome(session.id), null) : null;
  if (!theirs || theirs.run.startedAt < session.run.startedAt) return null;
  if (theirs.excluded) apply(db, session.id, { type: "excluded", at: Date.now() });
  // The server's address may have gone with the settings.
  return theirs.run.server === session.run.server && (isLive(theirs) || theirs.run.announced) ? "replaced" : null;
}

function recordInNewHome(id: string): Session | null {
  const db = openState(0);
  try {
    return getSession(db, id);
  } finally {
    db.close();
  }
}
