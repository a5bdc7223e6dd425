import type { Database } from "../base/database.ts";
import type { Repository } from "../protocol/wire.ts";
import type { Session } from "../sessions/model/record.ts";

/** What delivery needs done, and does not do itself: it takes in no hooks and starts no process. */
export interface DeliveryServices {
  /** Commits the hooks that found the database busy, and returns the ids of the records that they concerned. */
  takeInSpool(db: Database): string[];
  /** Null outside a repository. */
  readRepository(cwd: string): Promise<Repository | null>;
  /** Has git say what a run that has ended left behind, and keeps the answer. */
  finalWorktree(db: Database, session: Session): Promise<unknown>;
  startGenerator(sessionId: string): void;
}
