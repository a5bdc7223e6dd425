import { setTimeout as sleep } from "node:timers/promises";

/** Polls until `check` returns something truthy, and returns that. A throw counts as "not yet". */
export async function until<T>(check: () => T | Promise<T>, what = String(check), timeoutMs = 40_000) {
  const deadline = Date.now() + timeoutMs;
  let cause: unknown;
  for (let pause = 10; Date.now() < deadline; pause = Math.min(pause * 1.5, 200)) {
    try {
      const value = await check();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    await sleep(pause);
  }
  throw new Error(`Timed out waiting for: ${what}`, { cause });
}
