import { randomUUID } from "node:crypto";
import type { Database } from "../../base/database.ts";
import { EXIT, exitCodeOf, Failure, messageOf } from "../../base/errors.ts";
import { failureInLines, linesOf } from "../../base/lines.ts";
import { destinationOf, isManaged, labelOf } from "../../sessions/model/managed/session.ts";
import type { Session } from "../../sessions/model/record.ts";
import { listedSessions } from "../../sessions/store/sessions.ts";
import type { Context } from "../context.ts";
import { callerEnvironment } from "../environment.ts";
import { interruptedSessions } from "../interrupted.ts";
import { checkLaunchable, folderOf, planLaunch } from "../launch-plan.ts";
import { catchUp, intend } from "../records.ts";
import { Full, freeSlots, holdsSlot, sessionLimit, withRoom } from "../slots.ts";
import { becomeCaller, findStoppable, type RequestContext } from "./request.ts";
import { describeState, namesakeOf, started } from "./start.ts";

export async function restart(context: RequestContext, text: string): Promise<void> {
  const { db, say } = context;
  const key = await withRoom(context, () => {
    const session = findStoppable(db, text);
    checkRevivable(context, session);
    if (!holdsSlot(session) && freeSlots(db) <= 0) throw new Full();
    return revive(db, session);
  });
  say(describeState(await started(context, key)));
}

/** All of them or, if they do not fit, none. A draft is nothing to come back to. */
export async function restartAll(context: RequestContext): Promise<void> {
  const { db } = context;
  const failures: unknown[] = [];
  const keys = db.transaction(() => {
    const all = listedSessions(db)
      .filter(isManaged)
      .filter((session) => !session.managed.draft && destinationOf(session) !== "removed");
    const sessions = revivable(
      context,
      all.map((session) => catchUp(db, session)),
      failures,
    );
    const needed = sessions.filter((session) => !holdsSlot(session)).length;
    if (needed > Math.max(0, freeSlots(db))) {
      throw new Full(
        `${sessions.length} sessions do not fit in the limit of ${sessionLimit()}, so none was restarted.`,
      );
    }
    return sessions.map((session) => revive(db, session));
  });
  if (keys.length + failures.length === 0) context.say("There is no managed session to restart.");
  await reportEach(context, keys, failures);
}

export interface RestorePlan {
  /** Those without an obstacle are revived. */
  entries: { session: Session; obstacle: unknown }[];
  doubtful: Session[];
}

/** The most recently active come first. Those that do not fit keep their mark for the next `restore`. */
export function planRestore(context: Context): RestorePlan {
  const { sessions, doubtful } = interruptedSessions(context.db);
  let room = freeSlots(context.db);
  const entries = sessions.map((session) => {
    const failures: unknown[] = [];
    if (revivable(context, [session], failures).length > 0 && room-- <= 0) {
      failures.push(
        new Full(`${labelOf(session)} does not fit in the limit of ${sessionLimit()}, and waits for the next restore.`),
      );
    }
    return { session, obstacle: failures[0] };
  });
  return { entries, doubtful };
}

/** `announce` gets the plan once it is committed, and before its agents are waited for. */
export async function restore(context: RequestContext, announce: (plan: RestorePlan) => void): Promise<void> {
  const { db } = context;
  const { plan, keys } = db.transaction(() => {
    const plan = planRestore(context);
    return { plan, keys: plan.entries.filter(({ obstacle }) => !obstacle).map(({ session }) => revive(db, session)) };
  });
  announce(plan);
  await reportEach(
    context,
    keys,
    plan.entries.flatMap(({ obstacle }) => obstacle ?? []),
  );
}

export function checkRevivable(context: Context, session: Session, env: NodeJS.ProcessEnv = callerEnvironment()): void {
  planLaunch(session, env);
  checkLaunchable(context, session.vendor, folderOf(session), env, session.managed?.args);
}

function revivable(context: Context, sessions: Session[], failures: unknown[]): Session[] {
  return sessions.filter((session) => {
    try {
      checkRevivable(context, session);
      return true;
    } catch (error) {
      const label = labelOf(session);
      failures.push(
        new Failure(messageOf(error).startsWith(label) ? messageOf(error) : `${label}: ${messageOf(error)}`),
      );
      return false;
    }
  });
}

/** Returns the session's key. */
function revive(db: Database, session: Session): string {
  // Not the conversation's id, which is the key of whichever session began with it.
  const key = session.managed?.key ?? randomUUID().replaceAll("-", "");
  const caller = becomeCaller(key, callerEnvironment());
  const at = Date.now();
  const setup = {
    key,
    caller,
    ephemeral: false,
    folder: folderOf(session),
    args: [],
    inbox: [],
    used: session.crossed,
    activeAt: at,
  };
  const keepsName = !namesakeOf(db, session.name);
  intend(db, session, session.managed ? { type: "restart", caller, at } : { type: "adopt", setup, keepsName, at });
  return key;
}

async function reportEach(context: RequestContext, keys: string[], failures: unknown[]): Promise<void> {
  const { say } = context;
  for (const outcome of await Promise.allSettled(keys.map((key) => started(context, key)))) {
    if (outcome.status === "fulfilled") say(describeState(outcome.value));
    else failures.push(outcome.reason);
  }
  if (failures.length === 0) return;
  const canWait = failures.every((failure) => exitCodeOf(failure) === EXIT.tryLater);
  throw failureInLines(failures.flatMap(linesOf), canWait ? EXIT.tryLater : EXIT.failed);
}
