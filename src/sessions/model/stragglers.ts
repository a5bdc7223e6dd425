import { type Identity, isSameProcess } from "../../process/identity.ts";
import { holds } from "./holders.ts";
import type { HookEvent } from "./hook.ts";
import type { Session } from "./record.ts";

/** Whether a hook comes from a process that has left the conversation, and is no sign of its return. It must open no run. */
export function isStraggler(session: Session | null, { hook, evidence }: HookEvent): boolean {
  const { agent, report, at } = hook;
  if (!session || !agent || (!session.run.end && holds(session.run, agent.process))) return false;
  const isAgent = (process: Identity): boolean => isSameProcess(process, agent.process);
  const departure = session.departures?.find(({ process }) => isAgent(process));
  if (!departure || departure.isDead) return departure !== undefined;
  if (report.kind === "start" && report.source !== "compact") return false;
  // Codex goes back to a conversation that it still has loaded with a prompt and no start.
  return at <= departure.at || (report.kind !== "prompt" && evidence.gone.some(isAgent));
}
