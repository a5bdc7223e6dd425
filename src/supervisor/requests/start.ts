import { randomUUID } from "node:crypto";
import type { Database } from "../../base/database.ts";
import { EXIT, Failure } from "../../base/errors.ts";
import { failureInLines, quotedLines } from "../../base/lines.ts";
import { destinationOf, labelOf, type ManagedSession } from "../../sessions/model/managed/session.ts";
import { lastHookAt } from "../../sessions/store/facts.ts";
import { listedSessions } from "../../sessions/store/sessions.ts";
import { VENDORS } from "../../vendors/index.ts";
import { LAUNCH_PROFILES } from "../../vendors/launch-profiles.ts";
import type { VendorName } from "../../vendors/names.ts";
import type { Context } from "../context.ts";
import { callerEnvironment } from "../environment.ts";
import { newMessage } from "../inbox.ts";
import { checkLaunchable } from "../launch-plan.ts";
import { intend, waitFor } from "../records.ts";
import { STOP_TIMEOUT_MS } from "../sleep.ts";
import { Full, freeSlots, withRoom } from "../slots.ts";
import { becomeCaller, type RequestContext } from "./request.ts";

const START_TIMEOUT_MS = STOP_TIMEOUT_MS + 15_000;
/** A bad argument or a failed resume shows at once, so a new agent is watched until its start hook, or for this long. */
const START_HOOK_WAIT_MS = 2000;
const NO_SIGNAL_WAIT_MS = 500;
const NAME = /^[^\p{C}\s-][^\p{C}]{0,63}$/u;

export interface RunRequest {
  vendor: VendorName;
  args: string[];
  name: string | null;
  ephemeral: boolean;
  prompt: string | null;
}

/** Records a new session, and returns its key. */
export function admit(context: RequestContext, { vendor, args, name, ephemeral, prompt }: RunRequest): Promise<string> {
  const { db, say } = context;
  if (name !== null && !NAME.test(name)) {
    throw new Failure('A name has 1 to 64 printable characters, and begins with neither a space nor "-".', EXIT.usage);
  }
  const inbox = prompt === null ? [] : [newMessage(prompt)];
  const env = callerEnvironment();
  const folder = process.cwd();
  checkLaunchable(context, vendor, folder, env, args);
  const key = randomUUID().replaceAll("-", "");
  return withRoom(context, () => {
    const namesake = namesakeOf(db, name);
    if (namesake) {
      throw new Failure(
        `The name "${name}" is taken by a ${namesake.state} session. Pick another, or \`lastword rm\` that one.`,
      );
    }
    if (freeSlots(db) <= 0) throw new Full();
    const at = Date.now();
    const setup = { key, ephemeral, folder, args, inbox, caller: becomeCaller(key, env), used: false, activeAt: at };
    intend(db, { id: key }, { type: "run", vendor, name, setup, at });
    const { trustStep } = VENDORS[vendor].hookSetup;
    if (trustStep && lastHookAt(db, vendor) === null) say(`No hook of this agent has fired yet. ${trustStep}`);
    return key;
  });
}

export function namesakeOf(db: Database, name: string | null): ManagedSession | undefined {
  return listedSessions(db).find(
    (other): other is ManagedSession => name !== null && other.managed !== null && other.name === name,
  );
}

/** Waits for a launch that has been asked for. Fails if it crashed, or did not come about in time. */
export async function started(context: Context, key: string, watchesStart: boolean = true): Promise<ManagedSession> {
  const isSettled = (session: ManagedSession): boolean => session.state !== "starting" && session.state !== "stopping";
  const up = await waitFor(context, key, START_TIMEOUT_MS, isSettled);
  if (up?.state === "running" && watchesStart) {
    const waitMs = LAUNCH_PROFILES[up.vendor].signalsReady ? START_HOOK_WAIT_MS : NO_SIGNAL_WAIT_MS;
    await waitFor(
      context,
      key,
      waitMs,
      ({ state, managed }) => state !== "running" || managed.launch?.firstHookAt !== null,
    );
  }
  const session = await waitFor(context, key, up && isSettled(up) ? STOP_TIMEOUT_MS : 0, isSettled);
  if (!session) throw new Failure("Another agent has opened the conversation, so it is an observed session now.");
  const label = labelOf(session);
  const { crash } = session.managed;
  if (crash) throw failureInLines([`${label} crashed (${crash.note}).`, ...quotedLines(crash.detail)]);
  if (isSettled(session)) return session;
  throw new Failure(`${label} is still ${destinationOf(session)}. \`lastword logs ${label}\` says why.`, EXIT.tryLater);
}

/** How a session is doing that has just been started or left. */
export function describeState(session: ManagedSession): string {
  const label = labelOf(session);
  const { crash, ephemeral } = session.managed;
  if (!session.listed)
    return ephemeral ? `${label} was a one-shot, and is off the list. Its transcript stays.` : `${label} was removed.`;
  if (session.managed.draft)
    return `${label} was empty, so its agent was stopped. It is a draft under \`lastword ls --all\`.`;
  if (crash) return `${label} crashed (${crash.note}). \`lastword restart ${label}\` revives it.`;
  if (session.state === "parked") return `${label} is parked. \`lastword restart ${label}\` revives it.`;
  return `${label} is ${session.state}. \`lastword attach ${label}\` opens it.`;
}
