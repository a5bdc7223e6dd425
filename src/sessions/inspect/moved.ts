import { existsSync } from "node:fs";
import type { Database } from "../../base/database.ts";
import { VENDORS } from "../../vendors/index.ts";
import type { Session } from "../model/record.ts";
import { apply } from "../store/sessions.ts";

/** Finds a transcript that is no longer at its path, as after `/cd`, and returns the record as it is then. */
export function followMove(db: Database, session: Session): Session {
  const from = session.transcriptPath;
  if (session.loneSubagent || (from !== null && existsSync(from))) return session;
  const to = VENDORS[session.vendor].locateTranscript(session, process.env);
  return (to !== null && to !== from && apply(db, session.id, { type: "moved", from, to })) || session;
}
