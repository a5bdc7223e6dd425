import { isSameProcess } from "../../../process/identity.ts";
import type { Holder, Session, Step } from "../record.ts";
import type { Managed } from "./record.ts";

export type ManagedSession = Session & { managed: Managed };

export interface ManagedStep extends Step {
  session: ManagedSession;
}

export function isManaged(session: Session | null): session is ManagedSession {
  return Boolean(session?.managed);
}

/** The state that a session is in, or is being stopped for. */
export function destinationOf({ state, managed }: ManagedSession): Session["state"] | "removed" {
  return managed.stopping?.next ?? state;
}

/** The holders that the current launch did not start, such as a `--resume` in another terminal. */
export function guestsOf({ run, managed: { launch } }: ManagedSession): Holder[] {
  const own = [launch?.program, launch?.agent];
  return run.holders.filter(({ process }) => !own.some((ours) => ours && isSameProcess(ours, process)));
}

/** What a user calls a session. */
export function labelOf({ name, id, managed }: Session): string {
  return (managed && name) || id;
}
