import { ALREADY_GONE, isSameProcess } from "../../process/identity.ts";
import type { Holder, Session } from "./record.ts";

const MAX_DEPARTURES = 16;

/** `areGone` says that they were found gone, rather than heard to leave. */
export function noteDepartures(session: Session, holders: Holder[], at: number, areGone: boolean = false): void {
  for (const { process, sessionLock } of holders) {
    const all = session.departures ?? [];
    const known = all.find((departure) => isSameProcess(departure.process, process));
    // A daemon that lets a session go lives on, and a PID with no start time may be another process's next.
    const isDead = areGone && sessionLock === null && process.start !== null && process.start !== ALREADY_GONE;
    if (known?.isDead) continue;
    session.departures = [...all.filter((other) => other !== known).slice(1 - MAX_DEPARTURES), { process, at, isDead }];
  }
}
