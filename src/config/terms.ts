import { attempt, EXIT, Failure } from "../base/errors.ts";
import { isCi, isContainer } from "../process/container.ts";
import { currentRealm } from "../process/probe.ts";
import { loadSettings } from "./settings-file.ts";

/** What a run takes from the environment that it starts in. */
export interface Terms {
  /** How long a vanished watcher is waited for. A day where it is missing. */
  leaseSeconds?: number;
  /** Names the `lastword exec` that waits for the run. */
  exec?: string;
  /** `visibility` was `private`, whatever it is by the time that the start is delivered. */
  isPrivate?: boolean;
}

export const EXEC_VARIABLE = "LASTWORD_EXEC";
export const DAY_SECONDS = 86_400;
const UNATTENDED_SECONDS = 60;
const MAX_SECONDS = 365 * DAY_SECONDS;

/** A wrong LASTWORD_LEASE counts as none, so that it costs no session. `checkLease` reports it. */
export function termsOf(env: NodeJS.ProcessEnv, isPrivate: boolean = isSetPrivate()): Terms {
  // WSL keeps each distribution in a PID namespace, on a laptop that sleeps.
  const isUnattended = isCi(env) || (isContainer(currentRealm()) && !env.WSL_DISTRO_NAME);
  return {
    leaseSeconds: givenLease(env) ?? (isUnattended ? UNATTENDED_SECONDS : DAY_SECONDS),
    exec: env[EXEC_VARIABLE]?.slice(0, 64),
    isPrivate: isPrivate || undefined,
  };
}

export function isSetPrivate(): boolean {
  return attempt(() => loadSettings().visibility === "private", false);
}

export function checkLease(env: NodeJS.ProcessEnv): void {
  if (!env.LASTWORD_LEASE?.trim() || givenLease(env) !== null) return;
  const given = JSON.stringify(env.LASTWORD_LEASE);
  throw new Failure(`LASTWORD_LEASE must be a number of seconds from 1 to ${MAX_SECONDS}, not ${given}.`, EXIT.usage);
}

function givenLease(env: NodeJS.ProcessEnv): number | null {
  const seconds = Number(env.LASTWORD_LEASE);
  return seconds >= 1 && seconds <= MAX_SECONDS ? seconds : null;
}

/** Two renewals in a row may be lost. */
export function renewSecondsOf(leaseSeconds: number = DAY_SECONDS): number {
  return Math.min(leaseSeconds / 3, 60);
}
