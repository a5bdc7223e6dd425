import type { Database } from "../base/database.ts";
import { interruptionOf, isRevived, readBoots } from "../sessions/inspect/reboots.ts";
import type { Session } from "../sessions/model/record.ts";
import { listedSessions } from "../sessions/store/sessions.ts";
import { isEmpty } from "./launch-plan.ts";
import { catchUp } from "./records.ts";

export interface Interrupted {
  /** Live when the machine went down, the most recently active first. */
  sessions: Session[];
  /** The last to end before it, perhaps by the user's hand. */
  doubtful: Session[];
}

export function interruptedSessions(db: Database): Interrupted {
  const boots = readBoots(db);
  const all = listedSessions(db)
    .map((session) => catchUp(db, session))
    .map((session) => ({ session, interruption: interruptionOf(session, boots) }))
    .filter(({ session, interruption }) => interruption && (session.managed || session.name || !isEmpty(session)))
    .sort((a, b) => b.session.run.lastSeenAt - a.session.run.lastSeenAt);
  // What was doubtful at an earlier reboot has been told of, or no longer matters.
  const [lastBoot] =
    [...boots.lastSeen].filter(([boot]) => boot !== boots.realm.boot).sort((a, b) => b[1] - a[1])[0] ?? [];
  return {
    sessions: all.filter(({ interruption }) => isRevived(interruption)).map(({ session }) => session),
    doubtful: all
      .filter(({ session, interruption }) => interruption === "possible" && session.run.realm.boot === lastBoot)
      .map(({ session }) => session),
  };
}
