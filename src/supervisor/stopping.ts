import type { Database } from "../base/database.ts";
import { messageOf } from "../base/errors.ts";
import type { Log } from "../base/log.ts";
import { probe } from "../process/probe.ts";
import { mask } from "../redaction/mask.ts";
import { goneHolders } from "../sessions/inspect/evidence.ts";
import type { Stopping } from "../sessions/model/managed/record.ts";
import { destinationOf, type ManagedSession } from "../sessions/model/managed/session.ts";
import { managedByKey } from "../sessions/store/sessions.ts";
import type { Context } from "./context.ts";
import { crashOf } from "./crash.ts";
import { discoverConversation } from "./discovery.ts";
import { endGroup } from "./group.ts";
import { confirmArrival, newMessage } from "./inbox.ts";
import { exitStatusOf, LaunchPane } from "./pane.ts";
import { report } from "./records.ts";
import { stillQuiet } from "./sleep.ts";
import { movementSince, NEW_INPUT, paneBlockers } from "./sleep-blockers.ts";
import { freeSlots } from "./slots.ts";

const EXIT_WAIT_MS = 5000;
/** For what an agent left behind when it went by itself. Its watcher has only seconds to close the run. */
const LEFTOVER_WAIT_MS = 1000;
const MAX_SCREEN_LINES = 24;
/** It does not repeat the message, which is in the conversation already. */
const NUDGE = "You were restarted before you could answer my last message. Please answer it now.";

export function hasPaneEnded({ managed }: ManagedSession, look: typeof probe = probe): boolean {
  const wrapper = managed.launch?.pane?.wrapper;
  return wrapper !== undefined && look(wrapper) === "gone";
}

/** Records how a pane ended that nobody had asked to. */
export async function noteEnd(context: Context, session: ManagedSession, log: Log): Promise<void> {
  const { db, tmux } = context;
  const at = Date.now();
  const status = exitStatusOf(session.managed);
  log(status === null ? "The pane is gone, with no exit report." : `The agent exited with status ${status}.`);
  const screen = status ? await new LaunchPane(tmux, session.managed).screen().catch(() => "") : "";
  const lines = mask(screen)
    .split("\n")
    .map((line) => line.trimEnd())
    .filter(Boolean)
    .slice(-MAX_SCREEN_LINES);
  // An end hook that found the database busy came before the exit.
  context.services.takeInSpool(db);
  if (status === null) report(db, session, { type: "vanished", at });
  else report(db, session, { type: "exited", crash: crashOf(session.vendor, status, lines.join("\n")), at });
}

/** Carries a `stopping` session to its next state. Each step can be repeated by a successor. */
export async function carryOutStop(context: Context, seen: ManagedSession, log: Log): Promise<void> {
  const { db, tmux } = context;
  const pane = new LaunchPane(tmux, seen.managed);
  const session = await commitToSignal(context, await withPane(db, pane, seen, log));
  if (!session) return;
  const next = destinationOf(session);
  const waitMs = hasPaneEnded(session) && (next === "parked" || next === "crashed") ? LEFTOVER_WAIT_MS : EXIT_WAIT_MS;
  if (!(await endGroup(session.managed, "SIGTERM", waitMs))) {
    log("Its processes did not exit in time, and are being killed.");
    report(db, session, { type: "sleep_cancelled", cause: "its processes did not exit in time" });
    if (!(await endGroup(session.managed, "SIGKILL", EXIT_WAIT_MS))) return;
  }
  const keepsScreen = managedByKey(db, seen.managed.key)?.managed.stopping?.next === "crashed";
  if (!keepsScreen) await pane.close().catch((error) => log(messageOf(error)));
  context.services.takeInSpool(db);
  const after = db.transaction(() => {
    const current = managedByKey(db, seen.managed.key);
    const stopping = current?.managed.stopping;
    // A command that came meanwhile has no use for the dead pane, which the next round closes.
    return current && stopping && (!keepsScreen || stopping.next === "crashed") ? finish(db, current, stopping) : null;
  });
  if (after) log(`It is now ${after.listed ? after.state : "delisted"}.`);
}

/** A launch that was cut short may have opened its pane before it could say so. */
async function withPane(db: Database, pane: LaunchPane, seen: ManagedSession, log: Log): Promise<ManagedSession> {
  const { launch, stopping } = seen.managed;
  if (!launch || launch.pane) return seen;
  const found = await pane.find().catch((error) => {
    if (stopping?.crash?.cause !== "launch") throw error;
    log(messageOf(error));
  });
  return (found && report(db, seen, { type: "up", ...found, at: Date.now() })) || seen;
}

/** The last moment to turn back. The check and the commit are one transaction, and the signal follows at once. */
async function commitToSignal(context: Context, seen: ManagedSession): Promise<ManagedSession | null> {
  const { db, tmux } = context;
  const isSleepAhead = ({ managed: { stopping } }: ManagedSession): boolean =>
    stopping?.next === "hibernated" && !stopping.signalled;
  if (discoverConversation(context, seen)) return null;
  const ofPane = isSleepAhead(seen) ? await paneBlockers(tmux, seen) : [];
  return db.transaction(() => {
    const session = managedByKey(db, seen.managed.key);
    const stopping = session?.managed.stopping;
    if (session?.id !== seen.id || !stopping || session.managed.launches !== seen.managed.launches) return null;
    if (stopping.sleep && isSleepAhead(session)) {
      const isRelieved = stopping.sleep.trigger === "pressure" && freeSlots(db) > 0;
      const [cause] = [
        ...stillQuiet(db, session, stopping.sleep),
        ...ofPane,
        ...(isRelieved ? ["a slot came free"] : []),
      ];
      if (cause) report(db, session, { type: "sleep_cancelled", cause });
      if (cause) return null;
    }
    return report(db, session, { type: "signalled" });
  });
}

/** Nothing can write any more, so this look at the transcript is final. */
function finish(db: Database, session: ManagedSession, { sleep }: Stopping): ManagedSession | null {
  const movement = sleep ? movementSince(session, sleep) : "none";
  if (movement !== "none") report(db, session, { type: "sleep_cancelled", cause: NEW_INPUT });
  confirmArrival(db, session);
  const nudge = movement === "unanswered" ? newMessage(NUDGE) : null;
  return report(db, session, { type: "gone", at: Date.now(), goneHolders: goneHolders(session.run), nudge });
}
