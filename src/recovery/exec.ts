import { setTimeout as sleep } from "node:timers/promises";
import type { Database } from "../base/database.ts";
import { isBusy } from "../base/database-errors.ts";
import { isOnRecord } from "../sessions/inspect/receipt.ts";
import { idsUnderExec } from "../sessions/store/sessions.ts";
import { spooledFiles } from "../sessions/store/spool.ts";
import { startRecoveryIfNeeded } from "./work.ts";

const LOOK_EVERY_MS = 50;
const RECOVER_EVERY_MS = 1000;

/** Waits until the server has all of the sessions that ran under `exec`. Returns those that it lacks when `signal` aborts. */
export async function waitForSessions(db: Database, exec: string, signal: AbortSignal): Promise<string[]> {
  let ids: string[] = [];
  for (let recoverAt = 0; ; await sleep(LOOK_EVERY_MS)) {
    try {
      // In the order in which a hook moves, so that none slips between the two looks.
      const isSpooled = spooledFiles().length > 0;
      ids = idsUnderExec(db, exec).filter((id) => !isOnRecord(db, id));
      if (ids.length === 0 && !isSpooled) return ids;
      if (performance.now() >= recoverAt) {
        recoverAt = performance.now() + RECOVER_EVERY_MS;
        startRecoveryIfNeeded(db);
      }
    } catch (error) {
      if (!isBusy(error)) throw error;
    }
    if (signal.aborted) return ids;
  }
}
