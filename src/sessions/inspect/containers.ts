// Runs that began in a container, or on another machine, and share this home.

import { statSync } from "node:fs";
import { attempt } from "../../base/errors.ts";
import { DAY_SECONDS } from "../../config/terms.ts";
import { hasContainerStopped, isGoneElsewhere, isUnheardOf } from "../../process/elsewhere.ts";
import { type Identity, isElsewhere } from "../../process/identity.ts";
import { lastPresentIn } from "../../process/presence.ts";
import { currentRealm, poll } from "../../process/probe.ts";
import type { Evidence } from "../model/holders.ts";
import type { Run, Session } from "../model/record.ts";

export function hasExited(process: Identity): boolean {
  return poll(process) === "gone" || isGoneElsewhere(process, currentRealm());
}

/** An unmonitored run stands for a process that cannot be looked up. */
function processesOf({ holders, realm }: Run): Identity[] {
  return holders.length > 0 ? holders.map(({ process }) => process) : [{ ...realm, pid: 0, start: null }];
}

/** A watcher that started here could not see its agent. */
export function isRunElsewhere(run: Run): boolean {
  return processesOf(run).every((process) => isElsewhere(process, currentRealm()));
}

function lastSignOf(run: Run, process: Identity): number {
  return Math.max(run.lastSeenAt, lastPresentIn(process));
}

/** An agent that has lost its watcher still writes. A time in the future would keep its run open until then. */
export function lastWriteOf({ transcriptPath }: Session): number {
  const at = transcriptPath === null ? 0 : attempt(() => Math.floor(statSync(transcriptPath).mtimeMs), 0);
  return at <= Date.now() ? at : 0;
}

function leaseEndOf(session: Session, process: Identity): number {
  const { run } = session;
  return Math.max(lastSignOf(run, process), lastWriteOf(session)) + (run.leaseSeconds ?? DAY_SECONDS) * 1000;
}

/** When the run will be presumed over. Null while there is a sign of any of its processes. */
export function presumedOverAt(session: Session): number | null {
  const { run } = session;
  const processes = processesOf(run);
  if (run.end || !processes.every((process) => isUnheardOf(process, currentRealm()))) return null;
  return Math.max(...processes.map((process) => leaseEndOf(session, process)));
}

/**
 * Adds the holders that stop counting because their watcher is gone and their lease has run out, and what is known of
 * the container of those that are gone. A conversation that is taken up here does not wait for the lease.
 */
export function withContainers(evidence: Evidence, session: Session, isTakenUp: boolean = false): Evidence {
  const { run } = session;
  const { realm, gone } = evidence;
  const silent = processesOf(run).filter(
    (process) =>
      isElsewhere(process, realm) &&
      !gone.includes(process) &&
      (isTakenUp || Date.now() >= leaseEndOf(session, process)) &&
      isUnheardOf(process, realm),
  );
  const stopped = gone.filter((process) => hasContainerStopped(process, realm));
  if (silent.length + stopped.length === 0) return evidence;
  return {
    ...evidence,
    gone: [...gone, ...silent],
    lastAliveAt: Math.max(evidence.lastAliveAt, ...[...silent, ...stopped].map((process) => lastSignOf(run, process))),
    container: silent.length > 0 ? "silent" : "stopped",
  };
}
