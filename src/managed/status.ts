import type { Database } from "../config/database.ts";
import type { Session } from "../sessions/record.ts";
import type { Status } from "../sessions/status.ts";

/** Adds what only a managed session has to what `ls` and `show` say of it. */
export function withManagedStatus(_db: Database, _session: Session, status: Status): Status {
  return status;
}
