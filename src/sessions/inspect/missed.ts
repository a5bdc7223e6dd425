import { rmSync } from "node:fs";
import type { Database } from "../../base/database.ts";
import { attempt } from "../../base/errors.ts";
import { text } from "../../base/loose.ts";
import { readJsonIfAny } from "../../base/text.ts";
import { modifiedAt } from "../../vendors/disk.ts";
import type { VendorName } from "../../vendors/names.ts";
import type { Session } from "../model/record.ts";
import { missedNotes } from "../store/missed.ts";
import { getSession } from "../store/sessions.ts";
import { transcriptSize } from "./evidence.ts";

const KEEP_MS = 30 * 24 * 60 * 60 * 1000;

/** A session that was used while the home could not be written, and has not been recorded since. */
export interface Missed {
  vendor: VendorName;
  id: string;
  at: number;
  /** Empty if there was no room to note it. */
  cwd: string;
  notes: string[];
}

/** The latest first. It deletes the notes that have served. */
export function missedSessions(db: Database | null): Missed[] {
  const missed = new Map<string, Missed>();
  for (const { vendor, id, path } of missedNotes()) {
    const at = modifiedAt(path);
    if (Date.now() - at > KEEP_MS || isMadeUpFor(db && getSession(db, id), at)) {
      attempt(() => rmSync(path), undefined);
      continue;
    }
    const { cwd = "", notes = [] } = missed.get(id) ?? {};
    missed.set(id, { vendor, id, at, cwd: cwd || text(readJsonIfAny(path)), notes: [...notes, path] });
  }
  return [...missed.values()].sort((a, b) => b.at - a.at);
}

/** A run sends the transcript from its top, so any that reaches past the missed hook has what was missed. */
function isMadeUpFor(session: Session | null, at: number): boolean {
  if (!session) return false;
  const { end } = session.run;
  return session.excluded || !end?.until || end.endedAt >= at || transcriptSize(session.transcriptPath) <= end.until;
}
