import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../../base/errors.ts";
import { destinationOf, labelOf, type ManagedSession } from "../../sessions/model/managed/session.ts";
import { liveSessions, managedByKey } from "../../sessions/store/sessions.ts";
import { intend, supervise } from "../records.ts";
import { beginSleep, sleepOutcome } from "../sleep.ts";
import { holdsSlot } from "../slots.ts";
import { type Desk, findManaged } from "./desk.ts";

/** The end of a turn reaches the hooks, the transcript and the agent's own status at slightly different times. */
const SECOND_LOOK_MS = 500;

export async function hibernate(desk: Desk, text: string): Promise<void> {
  const session = desk.db.transaction(() => findManaged(desk.db, text));
  const refusal = await putToSleep(desk, session);
  if (refusal) throw new Failure(refusal);
}

/** Every session that is quiet. Fails only if there were sessions to try and none of them slept. */
export async function hibernateAll(desk: Desk): Promise<void> {
  const sessions = liveSessions(desk.db).filter(holdsSlot);
  if (sessions.length === 0) return desk.say("No managed session is running.");
  const outcomes = await Promise.all(sessions.map((session) => putToSleep(desk, session)));
  const refusals = outcomes.filter((refusal) => refusal !== null);
  if (refusals.length === sessions.length) throw new Failure(refusals.join("\n"));
  for (const refusal of refusals) desk.say(refusal);
}

/** Returns why it did not sleep, or null once it does. */
async function putToSleep({ db, tmux, say }: Desk, seen: ManagedSession): Promise<string | null> {
  const { key } = seen.managed;
  const label = labelOf(seen);
  const ask = async (): Promise<string[]> => {
    const session = managedByKey(db, key) ?? seen;
    if (destinationOf(session) === "hibernated") return [];
    return session.state === "running" ? beginSleep(db, tmux, session, "asked") : [`it is ${session.state}`];
  };
  const blockers = (await ask()).length === 0 ? [] : await sleep(SECOND_LOOK_MS).then(ask);
  if (blockers.length > 0) return `${label} cannot hibernate because ${blockers.join(", and ")}.`;
  const after = await sleepOutcome(db, key);
  if (after?.state === "hibernated") {
    say(`${label} is hibernated. \`lastword send\` or \`lastword attach\` wakes it.`);
    return null;
  }
  const destination = after ? destinationOf(after) : "observed";
  const fallback = destination === "hibernated" ? "it is taking too long to stop" : `it is ${destination} instead`;
  return `${label} did not hibernate because ${after?.managed.stirredBy ?? fallback}. No slot was freed.`;
}

export function hold({ db, say }: Desk, text: string, held: boolean): void {
  const session = db.transaction(() => {
    const found = findManaged(db, text);
    return intend(db, found, { type: "hold", held, at: Date.now() }) ?? found;
  });
  supervise(db, session);
  say(held ? `${labelOf(session)} is on hold: it will not hibernate.` : `${labelOf(session)} may hibernate again.`);
}
