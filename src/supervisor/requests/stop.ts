import { EXIT, Failure } from "../../base/errors.ts";
import { purgeFromServer } from "../../delivery/purge.ts";
import { resolveSession } from "../../sessions/inspect/resolve.ts";
import { isManaged, labelOf, type ManagedSession } from "../../sessions/model/managed/session.ts";
import type { Session } from "../../sessions/model/record.ts";
import { needsSupervisor } from "../../sessions/model/record.ts";
import { dropUnusedSideFolders } from "../../sessions/store/managed.ts";
import { getSession, managedByKey } from "../../sessions/store/sessions.ts";
import { tmuxNameOf } from "../pane.ts";
import { intend, supervise, waitFor } from "../records.ts";
import { STOP_TIMEOUT_MS } from "../sleep.ts";
import { findStoppable, type RequestContext } from "./request.ts";

export async function stop(context: RequestContext, text: string): Promise<void> {
  const before = context.db.transaction(() => ask(context, text, "stop"));
  const label = labelOf(before);
  if (!isManaged(before)) return context.say(`${label} has ended already.`);
  const after = await stopped(context, before);
  if (!after) return context.say(`Stopped ${label}. Another process has its conversation open, so it is observed now.`);
  if (!after.listed && after.managed.ephemeral)
    return context.say(`Stopped ${label}. It was a one-shot, so it is off the list. Its transcript stays.`);
  if (!after.listed) return context.say(`${label} was removed meanwhile.`);
  if (after.state !== "parked") throw new Failure(`${label} is ${after.state}: a later command overtook this one.`);
  const unread = after.managed.inbox.length > 0 ? " The messages in its inbox wait until then." : "";
  context.say(`${label} is parked. \`lastword restart ${label}\` revives it.${unread}`);
}

export async function remove(context: RequestContext, text: string, purges: boolean): Promise<void> {
  const { db, tmux, say } = context;
  if (resolveSession(db, text).managed) await tmux.check();
  // The server's copy goes first, so that a failure leaves the session listed for another try.
  if (purges) await purge(context, text);
  const before = db.transaction(() => ask(context, text, "remove"));
  const after = isManaged(before) ? await stopped(context, before) : getSession(db, before.id);
  if (!after)
    throw new Failure(`${labelOf(before)} was stopped, but stays listed: another process has its conversation open.`);
  supervise(context, after);
  say(`Removed ${labelOf(before)}${purges ? ", and the server's copy" : ""}. Its transcript stays.`);
}

async function purge(context: RequestContext, text: string): Promise<void> {
  const before = context.db.transaction(() => ask(context, text, "shelve"));
  const after = isManaged(before) ? await stopped(context, before) : before;
  if (!after || needsSupervisor(after))
    throw new Failure(`${labelOf(before)} is in use again, so nothing was deleted.`);
  supervise(context, after);
  // A run that is not settled yet may still cross the threshold.
  await purgeFromServer(context.db, { ...after, crossed: after.crossed || after.run.end?.settled === false });
}

function ask(context: RequestContext, text: string, type: "stop" | "shelve" | "remove"): Session {
  const { db } = context;
  const session = findStoppable(db, text);
  intend(db, session, { type, at: Date.now() });
  return session;
}

/** Null if the conversation has become another agent's. */
async function stopped(context: RequestContext, before: ManagedSession): Promise<ManagedSession | null> {
  const after = await waitFor(context, before.managed.key, STOP_TIMEOUT_MS, ({ state }) => state !== "stopping");
  if (after?.state === "stopping") {
    const label = labelOf(before);
    throw new Failure(
      `${label} is still stopping, and will go on. \`lastword logs ${label}\` says why.`,
      EXIT.tryLater,
    );
  }
  // The supervisor does so too, but only after the commit that has just been seen.
  dropUnusedSideFolders(context.db);
  await closeAbandonedPanes(context);
  return after;
}

/** A crash leaves a dead pane, and no supervisor to close it when the session moves on. */
async function closeAbandonedPanes(context: RequestContext): Promise<void> {
  const { db, tmux } = context;
  for (const line of await tmux.lines("list-panes", "-a", "-F", "#{pane_dead} #{session_name}")) {
    const [, name, key] = /^1 ((\w+)-\d+)$/.exec(line) ?? [];
    const owner = key ? managedByKey(db, key) : null;
    const isInUse =
      owner && tmuxNameOf(owner.managed) === name && (needsSupervisor(owner) || owner.state === "crashed");
    if (name && !isInUse) await tmux.lines("kill-session", "-t", `=${name}`);
  }
}
