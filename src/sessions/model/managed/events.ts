import type { Session, Step } from "../record.ts";
import { type AgentEvent, sessionForFollower, takeAgentEvent } from "./agent-events.ts";
import { type Intent, sessionFromIntent, takeIntent } from "./intents.ts";
import { type Progress, takeProgress } from "./progress.ts";
import { isManaged } from "./session.ts";

/** Commands record intents, the supervisor reports its progress with one launch, and hooks tell of agents. */
export type ManagedEvent = { intent: Intent } | { progress: Progress; launch: number } | { agent: AgentEvent };

export function sessionFromManagedEvent(event: ManagedEvent): Session | null {
  if ("intent" in event) return sessionFromIntent(event.intent);
  return "agent" in event ? sessionForFollower(event.agent) : null;
}

export function takeManagedEvent(step: Step, event: ManagedEvent): void {
  const { session, owed } = step;
  if ("intent" in event) takeIntent(step, event.intent);
  else if ("agent" in event) takeAgentEvent(step, event.agent);
  // A report about an earlier launch changes nothing, so a slow step can never stop or revive a successor.
  else if (isManaged(session) && event.launch === session.managed.launches) {
    takeProgress({ session, owed }, event.progress);
  }
}
