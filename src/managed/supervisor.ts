import type { Database } from "../config/database.ts";
import type { Log } from "../redaction/log.ts";
import type { Session } from "../sessions/record.ts";

export interface Supervisor {
  /** Called on every turn of the watch loop, and must not block it: slow work goes on in the background. */
  step(session: Session): void;
  /** Whether background work is under way that the watcher must not exit in the middle of. */
  isBusy(): boolean;
}

/** `wake` turns the watch loop at once. */
export function createSupervisor(_db: Database, _log: Log, _wake: () => void): Supervisor {
  return { step: () => {}, isBusy: () => false };
}
