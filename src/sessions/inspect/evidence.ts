import { closeSync, statSync } from "node:fs";
import type { Database } from "../../base/database.ts";
import type { Identity } from "../../process/identity.ts";
import { currentRealm, poll } from "../../process/probe.ts";
import { openTranscript } from "../../transcript/open.ts";
import { sizeOf } from "../../transcript/scan.ts";
import { type Evidence, hasNoLiveHolder } from "../model/holders.ts";
import type { Holder, Run, Session } from "../model/record.ts";
import { MAIN_STREAM, savedStream } from "../store/streams.ts";
import { crossesThreshold } from "./threshold.ts";

function isGone({ process, sessionLock }: Holder): boolean {
  if (poll(process) === "gone") return true;
  try {
    return sessionLock !== null && statSync(sessionLock, { throwIfNoEntry: false }) === undefined;
  } catch {
    return false;
  }
}

export function goneHolders(run: Run): Identity[] {
  return run.holders.filter(isGone).map(({ process }) => process);
}

export function isAgentGone(run: Run): boolean {
  return hasNoLiveHolder(run, { gone: goneHolders(run), realm: currentRealm() });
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
export function gatherEvidence(db: Database, session: Session | null, transcriptPath: string | null): Evidence {
  const evidence = { realm: currentRealm(), gone: [], lastAliveAt: 0, transcriptSize: transcriptSize(transcriptPath) };
  if (!session) return evidence;
  const { id, vendor, run, crossed } = session;
  const gone = goneHolders(run);
  const isOver = run.end ? !run.end.settled : hasNoLiveHolder(run, { ...evidence, gone });
  return {
    ...evidence,
    gone,
    lastAliveAt: Math.max(run.lastSeenAt, savedStream(db, id, MAIN_STREAM)?.savedAt ?? 0),
    crossedUnseen: isOver && !crossed && crossesThreshold(vendor, transcriptPath),
  };
}
