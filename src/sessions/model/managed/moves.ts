import { endedByLastword, PARENT_EXITED, type ProposedEnd } from "../end.ts";
import type { Holder, Step } from "../record.ts";
import type { Launch, Stopping } from "./record.ts";
import type { ManagedStep } from "./session.ts";

// The moves that the transitions of managed sessions share.

/** Every way down leads through `stopping`, so nothing is called stopped while a process of it lives. */
export function beginStopping(
  { session }: ManagedStep,
  plan: Pick<Stopping, "next" | "ending"> & Partial<Stopping>,
): void {
  session.state = "stopping";
  session.managed.stopping = { signalled: false, sleep: null, crash: null, ...plan };
}

/** Something needs the session awake. Before the signal the agent simply runs on; after it, a new one resumes. */
export function cancelSleep({ session }: ManagedStep, cause: string): void {
  const { managed } = session;
  if (managed.stopping?.next !== "hibernated") return;
  managed.stirredBy = cause;
  if (managed.stopping.signalled) {
    managed.stopping.next = "starting";
    return;
  }
  managed.stopping = null;
  session.state = "running";
}

export function park(step: ManagedStep): void {
  const { session } = step;
  session.state = "parked";
  session.managed.crash = null;
  if (session.managed.ephemeral && session.managed.inbox.length === 0) delist(step);
}

/** The managed part stays, emptied, so that a late hook of its agent is known for one and revives nothing. */
export function delist({ session }: ManagedStep): void {
  Object.assign(session, { state: "parked", listed: false, name: null });
  Object.assign(session.managed, { args: [], inbox: [], clients: [], held: false, crash: null });
}

/** Our agent has left the conversation. If others still hold it, it goes on as their observed session. */
export function leaveTo(step: Step, guests: Holder[]): void {
  Object.assign(step.session, { managed: null, state: "running" });
  step.session.run.holders = guests;
}

/** How a run ends whose agent went without being asked to. */
export function unaskedEnd({ endReason }: Launch, at: number): ProposedEnd {
  return endReason ? { at, cause: "hook", reason: endReason } : { at, cause: "agent_gone", reason: PARENT_EXITED };
}

/** The agent's own reason for leaving, where that says more than ours. */
export function explainedEnd({ endReason }: Launch, detail: string, at: number): ProposedEnd {
  return endReason && endReason !== "other" ? { at, cause: "hook", reason: endReason } : endedByLastword(detail, at);
}
