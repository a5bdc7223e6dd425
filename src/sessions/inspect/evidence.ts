import { closeSync, statSync } from "node:fs";
import type { Database } from "../../base/database.ts";
import { type Identity, isElsewhere } from "../../process/identity.ts";
import { currentRealm } from "../../process/probe.ts";
import { openTranscript } from "../../transcript/open.ts";
import { sizeOf } from "../../transcript/scan.ts";
import { type Evidence, hasNoLiveHolder } from "../model/holders.ts";
import type { Holder, Run, Session } from "../model/record.ts";
import { MAIN_STREAM, savedStream } from "../store/streams.ts";
import { hasExited, withContainers } from "./containers.ts";
import { crossesThreshold } from "./threshold.ts";

function isGone({ process, sessionLock }: Holder): boolean {
  if (hasExited(process)) return true;
  // A container's paths are not ours.
  if (isElsewhere(process, currentRealm())) return false;
  try {
    return sessionLock !== null && statSync(sessionLock, { throwIfNoEntry: false }) === undefined;
  } catch {
    return false;
  }
}

export function goneHolders(run: Run): Identity[] {
  return run.holders.filter(isGone).map(({ process }) => process);
}

/** What a look at its processes alone shows of a run. */
export function lookAtHolders(session: Session, lastAliveAt: number, isTakenUp?: boolean): Evidence {
  return withContainers(
    { realm: currentRealm(), gone: goneHolders(session.run), lastAliveAt, transcriptSize: 0 },
    session,
    isTakenUp,
  );
}

export function isAgentGone(session: Session): boolean {
  return hasNoLiveHolder(session.run, lookAtHolders(session, 0));
}

export function transcriptSize(path: string | null): number {
  return path === null ? 0 : sizeOf(path);
}

/** Throws if something is at the path that cannot be read as a transcript. Nothing at all is fine: it may come later. */
export function checkTranscript(path: string | null): void {
  const fd = path === null ? null : openTranscript(path);
  if (fd !== null) closeSync(fd);
}

/** Looks at a session's processes and transcript. Polling never writes, so "last alive" is its last hook or line. */
export function gatherEvidence(
  db: Database,
  session: Session | null,
  transcriptPath: string | null,
  isTakenUp?: boolean,
): Evidence {
  const size = transcriptSize(transcriptPath);
  if (!session) return { realm: currentRealm(), gone: [], lastAliveAt: 0, transcriptSize: size };
  const { id, vendor, run, crossed } = session;
  const evidence = lookAtHolders(
    session,
    Math.max(run.lastSeenAt, savedStream(db, id, MAIN_STREAM)?.savedAt ?? 0),
    isTakenUp,
  );
  const isOver = run.end ? !run.end.settled : hasNoLiveHolder(run, evidence);
  return {
    ...evidence,
    transcriptSize: size,
    crossedUnseen: isOver && !crossed && crossesThreshold(vendor, transcriptPath),
  };
}
