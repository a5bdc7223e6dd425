import { messageOf } from "../../base/errors.ts";
import { forgetWatcherTuning } from "../../process/tuning.ts";
import { toWireId } from "../../protocol/ids.ts";
import { openLog } from "../../redaction/masked-log.ts";
import { getSession } from "../../sessions/store/sessions.ts";
import { openState } from "../../sessions/store/state-db.ts";
import { becomeWatcher } from "../../watcher/registration.ts";
import { watchSession } from "../../watcher/watch-loop.ts";
import type { Main } from "../catalog.ts";
import { WATCHER_SERVICES } from "../services/watcher.ts";

/** The watcher that hooks and recovery start, for a session that is on the record already. It has only its log to speak to. */
export const main: Main = async ([id = ""]) => {
  if (!id.split(".").every(toWireId)) return;
  forgetWatcherTuning();
  const log = openLog(id);
  process.on("uncaughtExceptionMonitor", (error) => log(`The watcher crashed: ${error.stack}`));
  try {
    const db = openState();
    const session = db.transaction(() => (becomeWatcher(db, id) ? null : getSession(db, id)));
    if (!session) return;
    log(`Watching run ${session.run.number} of ${session.vendor} session ${id}.`);
    log(`The watcher is leaving: ${await watchSession(db, WATCHER_SERVICES, session, log)}.`);
  } catch (error) {
    log(messageOf(error));
  }
  // An abandoned connection attempt could otherwise keep the process past its budget.
  process.exit();
};
