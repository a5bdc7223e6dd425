import type { Database } from "../base/database.ts";
import { isFromEarlierBoot } from "../process/identity.ts";
import { currentRealm } from "../process/probe.ts";
import type { Session } from "../sessions/model/record.ts";
import { lastSeenByBoot } from "../sessions/store/boots.ts";
import { listedSessions } from "../sessions/store/sessions.ts";
import { LAUNCH_PROFILES } from "../vendors/launch-profiles.ts";
import { isEmpty } from "./launch-plan.ts";
import { catchUp } from "./records.ts";

const LAST_MINUTES_MS = 5 * 60_000;
/** How far apart the SIGTERM of one shutdown and the end hook that it causes can be. */
const SAME_SHUTDOWN_MS = 30_000;

/** The sessions that were live when the machine went down, the most recently active first. */
export function interruptedSessions(db: Database): Session[] {
  const boots = lastSeenByBoot(db);
  const wentDownAt = ({ run }: Session): number => boots.get(run.realm.boot) ?? 0;
  return listedSessions(db)
    .map((session) => catchUp(db, session))
    .filter(
      (session) =>
        wasInterrupted(session, wentDownAt(session)) && (session.managed || session.name || !isEmpty(session)),
    )
    .sort((a, b) => b.run.lastSeenAt - a.run.lastSeenAt);
}

/** The mark is the way that the last run ended, so it lasts until the next run and no longer. */
function wasInterrupted({ state, run, managed, vendor, oneShot }: Session, wentDownAt: number): boolean {
  const { end } = run;
  if (!end || oneShot || (state !== "ended" && state !== "crashed")) return false;
  if (managed ? managed.crash?.cause === "reboot" : end.cause === "reboot") return true;
  const wasWatcherSignalled = Math.abs(end.endedAt - (run.watcherTerminatedAt ?? Infinity)) <= SAME_SHUTDOWN_MS;
  const { signalReason } = LAUNCH_PROFILES[vendor];
  const isHookOfSignal = signalReason === null ? wasWatcherSignalled : end.reason === signalReason;
  // A shutdown also takes the tmux server, so it can end in a pane that cannot be brought back.
  const wasSignalled = managed
    ? managed.crash?.cause === "signal" || (managed.crash?.cause === "launch" && managed.vanished > 0)
    : end.cause === "agent_gone" || (end.cause === "hook" && isHookOfSignal);
  return wasSignalled && isFromEarlierBoot(run.realm, currentRealm()) && wentDownAt - end.endedAt <= LAST_MINUTES_MS;
}
