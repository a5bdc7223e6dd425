import { totalmem } from "node:os";
import type { Database } from "../base/database.ts";
import { EXIT, Failure } from "../base/errors.ts";
import { loadSettings } from "../config/settings-file.ts";
import { isManaged, type ManagedSession } from "../sessions/model/managed/session.ts";
import type { Session } from "../sessions/model/record.ts";
import { needsSupervisor } from "../sessions/model/record.ts";
import { liveSessions } from "../sessions/store/sessions.ts";
import type { Context } from "./context.ts";
import { isLostWithRealm } from "./records.ts";
import { beginSleep, sleepOutcome } from "./sleep.ts";

const GIB = 2 ** 30;

export function sessionLimit(): number {
  return loadSettings()["sessions.max"] ?? Math.max(1, Math.round(totalmem() / GIB));
}

/** A session keeps its slot until the last of its processes has gone. */
export function holdsSlot(session: Session): session is ManagedSession {
  return isManaged(session) && needsSupervisor(session) && !session.managed.queued && !isLostWithRealm(session);
}

/** Negative if the limit has been lowered below what is running. */
export function freeSlots(db: Database): number {
  return sessionLimit() - liveSessions(db).filter(holdsSlot).length;
}

export class Full extends Failure {
  constructor(problem: string = `The limit of ${sessionLimit()} sessions is reached, and none could be hibernated.`) {
    super(`${problem} Stop one, or raise the limit with \`lastword config set sessions.max N\`.`, EXIT.tryLater);
  }
}

/** Starts to hibernate the session that has been quiet longest, if that would free a slot. Returns its key. */
export async function relievePressure(context: Context): Promise<string | null> {
  const { db } = context;
  if (freeSlots(db) !== 0) return null;
  const latest = Date.now() - loadSettings()["sessions.quietSeconds"] * 1000;
  const candidates = liveSessions(db)
    .filter(holdsSlot)
    .filter(({ state, managed }) => state === "running" && managed.activeAt <= latest)
    .sort((a, b) => a.managed.activeAt - b.managed.activeAt);
  for (const candidate of candidates) {
    if ((await beginSleep(context, candidate, "pressure")).length === 0) return candidate.managed.key;
  }
  return null;
}

/** Runs `admit` in a transaction. If it throws `Full`, one hibernation is tried, and then `admit` once more. */
export async function withRoom<Result>(context: Context, admit: () => Result): Promise<Result> {
  const { db } = context;
  try {
    return db.transaction(admit);
  } catch (error) {
    if (!(error instanceof Full)) throw error;
  }
  const sleeper = await relievePressure(context);
  if (sleeper) await sleepOutcome(context, sleeper);
  return db.transaction(admit);
}
