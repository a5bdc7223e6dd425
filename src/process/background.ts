// A home has at most one background recovery and one summary generator. Each holds its lock while it works, and looks
// for work once more after it lets go, so work that was committed before a call here is never missed.

import { isLocked } from "../base/lock.ts";
import { spawnDetached } from "./spawn.ts";

export const RECOVERY_LOCK = "recovery";
export const GENERATOR_LOCK = "summaries";

export function startRecovery(env?: NodeJS.ProcessEnv): void {
  if (!isLocked(RECOVERY_LOCK)) spawnDetached(["recover", "--wait", "--background"], { env });
}

export function startGenerator(sessionId: string): void {
  if (!isLocked(GENERATOR_LOCK)) spawnDetached(["generate-whats-done", "--queued", sessionId]);
}
