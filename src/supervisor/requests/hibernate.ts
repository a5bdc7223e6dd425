import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../../base/errors.ts";
import { failureInLines } from "../../base/lines.ts";
import { destinationOf, labelOf, type ManagedSession } from "../../sessions/model/managed/session.ts";
import { liveSessions, managedByKey } from "../../sessions/store/sessions.ts";
import { intend, supervise } from "../records.ts";
import { beginSleep, sleepOutcome } from "../sleep.ts";
import { holdsSlot } from "../slots.ts";
import { findManaged, type RequestContext } from "./request.ts";

/** The end of a turn reaches the hooks, the transcript and the agent's own status at slightly different times. */
const SECOND_LOOK_MS = 500;

export async function hibernate(context: RequestContext, text: string): Promise<void> {
  const session = context.db.transaction(() => findManaged(context.db, text));
  const refusal = await putToSleep(context, session);
  if (refusal) throw new Failure(refusal);
}

/** Every session that is quiet. Fails only if there were sessions to try and none of them slept. */
export async function hibernateAll(context: RequestContext): Promise<void> {
  const sessions = liveSessions(context.db).filter(holdsSlot);
  if (sessions.length === 0) return context.say("No managed session is running.");
  const outcomes = await Promise.all(sessions.map((session) => putToSleep(context, session)));
  const refusals = outcomes.filter((refusal) => refusal !== null);
  if (refusals.length === sessions.length) throw failureInLines(refusals);
  for (const refusal of refusals) context.say(refusal);
}

/** Returns why it did not sleep, or null once it does. */
async function putToSleep(context: RequestContext, seen: ManagedSession): Promise<string | null> {
  const { db, say } = context;
  const { key } = seen.managed;
  const label = labelOf(seen);
  const ask = async (): Promise<string[]> => {
    const session = managedByKey(db, key) ?? seen;
    if (destinationOf(session) === "hibernated") return [];
    return session.state === "running" ? beginSleep(context, session, "asked") : [`it is ${session.state}`];
  };
  const blockers = (await ask()).length === 0 ? [] : await sleep(SECOND_LOOK_MS).then(ask);
  if (blockers.length > 0) return `${label} cannot hibernate because ${blockers.join(", and ")}.`;
  const after = await sleepOutcome(context, key);
  if (after?.state === "hibernated") {
    say(`${label} is hibernated. \`lastword send\` or \`lastword attach\` wakes it.`);
    return null;
  }
  const destination = after ? destinationOf(after) : "observed";
  const fallback = destination === "hibernated" ? "it is taking too long to stop" : `it is ${destination} instead`;
  return `${label} did not hibernate because ${after?.managed.stirredBy ?? fallback}. No slot was freed.`;
}

export function hold(context: RequestContext, text: string, held: boolean): void {
  const { db, say } = context;
  const session = db.transaction(() => {
    const found = findManaged(db, text);
    return intend(db, found, { type: "hold", held, at: Date.now() }) ?? found;
  });
  supervise(context, session);
  say(held ? `${labelOf(session)} is on hold: it will not hibernate.` : `${labelOf(session)} may hibernate again.`);
}
