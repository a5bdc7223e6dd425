import type { Session, Step } from "./record.ts";

/** What only a session launched by lastword has. */
export interface Managed {
  /** Names the session across its conversations. */
  key: string;
  ephemeral: boolean;
  /** Listed only under `ls --all`. */
  draft: boolean;
}

export type ManagedEvent = never;

/** The variable that tells a hook which launch its agent may belong to. */
export const LAUNCH_VARIABLE = "LASTWORD_LAUNCH";

export function sessionFromManagedEvent(_event: ManagedEvent): Session | null {
  return null;
}

export function takeManagedEvent(_step: Step, _event: ManagedEvent): void {}

/** Whether a managed session has work for its watcher, apart from an unsettled run. */
export function needsSupervisor({ managed, state }: Session): boolean {
  return managed !== null && (state === "starting" || state === "running" || state === "stopping");
}
