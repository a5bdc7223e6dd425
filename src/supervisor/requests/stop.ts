import { EXIT, Failure } from "../../base/errors.ts";
import { purgeFromServer } from "../../delivery/purge.ts";
import { resolveSession } from "../../sessions/inspect/resolve.ts";
import { isManaged, labelOf, type ManagedSession } from "../../sessions/model/managed/session.ts";
import type { Session } from "../../sessions/model/record.ts";
import { needsSupervisor } from "../../sessions/model/record.ts";
import { getSession, managedByKey } from "../../sessions/store/sessions.ts";
import { tmuxNameOf } from "../pane.ts";
import { follow, intend, supervise } from "../records.ts";
import { STOP_TIMEOUT_MS } from "../sleep.ts";
import { type Desk, findStoppable } from "./desk.ts";

export async function stop(desk: Desk, text: string): Promise<void> {
  const before = desk.db.transaction(() => ask(desk, text, "stop"));
  const label = labelOf(before);
  if (!isManaged(before)) return desk.say(`${label} has ended already.`);
  const after = await stopped(desk, before);
  if (!after) return desk.say(`Stopped ${label}. Another process has its conversation open, so it is observed now.`);
  if (!after.listed && after.managed.ephemeral)
    return desk.say(`Stopped ${label}. It was a one-shot, so it is off the list. Its transcript stays.`);
  if (!after.listed) return desk.say(`${label} was removed meanwhile.`);
  if (after.state !== "parked") throw new Failure(`${label} is ${after.state}: a later command overtook this one.`);
  const unread = after.managed.inbox.length > 0 ? " The messages in its inbox wait until then." : "";
  desk.say(`${label} is parked. \`lastword restart ${label}\` revives it.${unread}`);
}

export async function remove(desk: Desk, text: string, purges: boolean): Promise<void> {
  const { db, tmux, say } = desk;
  if (resolveSession(db, text).managed) await tmux.check();
  // The server's copy goes first, so that a failure leaves the session listed for another try.
  if (purges) await purge(desk, text);
  const before = db.transaction(() => ask(desk, text, "remove"));
  const after = isManaged(before) ? await stopped(desk, before) : getSession(db, before.id);
  if (!after)
    throw new Failure(`${labelOf(before)} was stopped, but stays listed: another process has its conversation open.`);
  supervise(db, after);
  say(`Removed ${labelOf(before)}${purges ? ", and the server's copy" : ""}. Its transcript stays.`);
}

async function purge(desk: Desk, text: string): Promise<void> {
  const before = desk.db.transaction(() => ask(desk, text, "shelve"));
  const after = isManaged(before) ? await stopped(desk, before) : before;
  if (!after || needsSupervisor(after))
    throw new Failure(`${labelOf(before)} is in use again, so nothing was deleted.`);
  supervise(desk.db, after);
  // A run that is not settled yet may still cross the threshold.
  await purgeFromServer(desk.db, { ...after, crossed: after.crossed || after.run.end?.settled === false });
}

function ask({ db }: Desk, text: string, type: "stop" | "shelve" | "remove"): Session {
  const session = findStoppable(db, text);
  intend(db, session, { type, at: Date.now() });
  return session;
}

/** Null if the conversation has become another agent's. */
async function stopped(desk: Desk, before: ManagedSession): Promise<ManagedSession | null> {
  const after = await follow(desk.db, before.managed.key, STOP_TIMEOUT_MS, ({ state }) => state !== "stopping");
  if (after?.state === "stopping") {
    const label = labelOf(before);
    throw new Failure(
      `${label} is still stopping, and will go on. \`lastword logs ${label}\` says why.`,
      EXIT.tryLater,
    );
  }
  await closeAbandonedPanes(desk);
  return after;
}

/** A crash leaves a dead pane, and no supervisor to close it when the session moves on. */
async function closeAbandonedPanes({ db, tmux }: Desk): Promise<void> {
  for (const line of await tmux.lines("list-panes", "-a", "-F", "#{pane_dead} #{session_name}")) {
    const [, name, key] = /^1 ((\w+)-\d+)$/.exec(line) ?? [];
    const owner = key ? managedByKey(db, key) : null;
    const isInUse =
      owner && tmuxNameOf(owner.managed) === name && (needsSupervisor(owner) || owner.state === "crashed");
    if (name && !isInUse) await tmux.lines("kill-session", "-t", `=${name}`);
  }
}
