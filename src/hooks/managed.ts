import type { Database } from "../base/database.ts";
import { isSameProcess } from "../process/identity.ts";
import { poll } from "../process/probe.ts";
import type { Hook, HookEvent } from "../sessions/model/hook.ts";
import type { ManagedSession } from "../sessions/model/managed/session.ts";
import { needsSupervisor } from "../sessions/model/record.ts";
import { applyManaged } from "../sessions/store/managed.ts";
import { apply, getSession, managedByKey } from "../sessions/store/sessions.ts";

/**
 * Called inside the hook's transaction. Returns the ids of the records that it changed if the hook is a managed
 * session's to take, or null to have it taken as an observed session's.
 */
export function takeManagedHook(db: Database, event: HookEvent): string[] | null {
  const { id, kind } = event.hook.report;
  const launched = sessionOfLaunch(db, event.hook);
  const named = getSession(db, id);
  if (!launched) {
    if (!named?.managed) return null;
    // An agent behind a shim can die before its first hook is in, and so before the record has heard of it.
    const { agent, launch } = event.hook;
    if (agent && launch?.startsWith(`${named.managed.key}:`) && poll(agent.process) === "gone") return [id];
    applyManaged(db, id, { agent: { type: "guest", event } });
    return [id];
  }
  if (launched.id === id) {
    applyManaged(db, id, { agent: { type: "own", event } });
    return [id];
  }
  if (event.isBeside && !named?.managed) {
    if (kind === "prompt") applyManaged(db, launched.id, { agent: { type: "prompted_beside", event } });
    return null;
  }
  // Codex ends every conversation that it ever had when it quits.
  if (kind !== "start" && kind !== "prompt") return [];
  if (named && needsSupervisor(named)) {
    applyManaged(db, launched.id, { agent: { type: "strayed", event } });
    applyManaged(db, id, { agent: { type: "guest", event } });
  } else {
    apply(db, launched.id, { type: "managed", event: { agent: { type: "left", event } } });
    applyManaged(db, id, { agent: { type: "followed", from: launched, event } });
  }
  return [launched.id, id];
}

/** The session that launched this hook's agent. An agent nested in it inherits the variable, but is not that agent. */
function sessionOfLaunch(db: Database, { launch: label, vendor, agent, report }: Hook): ManagedSession | null {
  const [key, number, pid] = label?.split(":") ?? [];
  const session = key ? managedByKey(db, key) : null;
  const launch = session?.managed.launch;
  if (!session || !launch || session.vendor !== vendor || session.managed.launches !== Number(number)) return null;
  const isSameConversation = report.id === session.id;
  if (!agent) return isSameConversation || launch.firstHookAt === null ? session : null;
  if (agent.process.pid === Number(pid) || (launch.agent && isSameProcess(launch.agent, agent.process))) return session;
  // Behind a shim the agent has a PID of its own, and is known by being the first to speak. Gemini also replaces itself.
  const isVacant = !launch.agent || (poll(launch.agent) === "gone" && report.kind === "start");
  return isVacant && agent.sessionLock === null && (isSameConversation || !agent.headless) ? session : null;
}
