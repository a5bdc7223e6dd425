// Nothing says when a machine went down. Whether that is what ended a run is read from what was seen around its end.

import { uptime } from "node:os";
import type { Database } from "../../base/database.ts";
import { isFromEarlierBoot } from "../../process/identity.ts";
import { currentRealm } from "../../process/probe.ts";
import type { Realm } from "../../process/table.ts";
import type { DeathCause } from "../../protocol/views.ts";
import { LAUNCH_PROFILES } from "../../vendors/launch-profiles.ts";
import type { Session } from "../model/record.ts";
import { lastSeenByBoot } from "../store/boots.ts";

const LAST_MINUTES_MS = 5 * 60_000;
/** How far apart the SIGTERM of one shutdown and the end that it causes can be. */
const SAME_SHUTDOWN_MS = 30_000;

export interface Boots {
  realm: Realm;
  /** The last sign of life in each boot, by its id. */
  lastSeen: Map<string, number>;
  bootedAt: number;
  now: number;
}

export function readBoots(db: Database): Boots {
  const now = Date.now();
  return { realm: currentRealm(), lastSeen: lastSeenByBoot(db), bootedAt: now - uptime() * 1000, now };
}

/**
 * `certain` and `likely` are revived. `possible` is a run that the user may as well have ended, some time before.
 * It goes by the way that the last run ended, so it lasts until the next run and no longer.
 */
export type Interruption = "certain" | "likely" | "possible" | null;

export function interruptionOf(session: Session, boots: Boots): Interruption {
  const { state, run, managed, oneShot } = session;
  const { end } = run;
  if (!end || oneShot || (state !== "ended" && state !== "crashed")) return null;
  if (run.holders.length > 0 && run.holders.every(({ hasOutlivedTerminal }) => hasOutlivedTerminal)) return null;
  if (managed ? managed.crash?.cause === "reboot" : end.cause === "reboot") return "certain";
  if (!isFromEarlierBoot(run.realm, boots.realm)) return null;
  if (end.diedOf === "out_of_memory" || end.diedOf === "container_stopped") return null;

  const wasWatcherSignalled = Math.abs(end.endedAt - (run.watcherTerminatedAt ?? Infinity)) <= SAME_SHUTDOWN_MS;
  const lastSeenAt = boots.lastSeen.get(run.realm.boot) ?? 0;
  if (!wasSignalled(session, wasWatcherSignalled) || lastSeenAt - end.endedAt > LAST_MINUTES_MS) return null;
  // A clock that has this boot begin before the last one was over says only that the machine is back by now.
  const isBackSoon = (boots.bootedAt > lastSeenAt ? boots.bootedAt : boots.now) - end.endedAt <= LAST_MINUTES_MS;
  if (wasWatcherSignalled) return isBackSoon ? "certain" : "likely";
  return isBackSoon && end.diedOf !== "terminal_closed" ? "likely" : "possible";
}

function wasSignalled({ run: { end }, managed, vendor }: Session, wasWatcherSignalled: boolean): boolean {
  // A shutdown also takes the tmux server, so it can end in a pane that cannot be brought back.
  if (managed) return managed.crash?.cause === "signal" || (managed.crash?.cause === "launch" && managed.vanished > 0);
  if (end?.cause !== "hook" || end.diedOf) return end?.cause === "agent_gone" || end?.diedOf === "terminal_closed";
  const { signalReason } = LAUNCH_PROFILES[vendor];
  return signalReason === null ? wasWatcherSignalled : end.reason === signalReason;
}

export function isRevived(interruption: Interruption): boolean {
  return interruption === "certain" || interruption === "likely";
}

/** `end_cause`. A shutdown is known for one only after the next boot, so its end does not say so. */
export function deathCauseOf({ run: { end } }: Session, interruption: Interruption): DeathCause | null {
  if (!end) return null;
  return end.diedOf ?? (end.cause === "reboot" || interruption === "certain" ? "reboot" : null);
}
