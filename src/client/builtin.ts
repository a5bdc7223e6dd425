import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../base/errors.ts";
import { homePath } from "../base/home.ts";
import { identify, poll } from "../process/probe.ts";
import { spawnDetached } from "../process/spawn.ts";
import { type BuiltinAddress, runningBuiltin, wasBuiltinElsewhere } from "./builtin-address.ts";

const START_TIMEOUT_MS = 8000;
/** Of several servers started at once, all but one exit. This is how long the one may lag behind the others. */
const RIVAL_GRACE_MS = 1500;
const CHECK_EVERY_MS = 20;

/** The built-in server's address, starting the server if it is not running. */
export async function ensureBuiltin(signal?: AbortSignal): Promise<BuiltinAddress> {
  const running = runningBuiltin();
  if (running) return running;
  const pid = spawnDetached(["serve", "--builtin"]);
  const server = pid === undefined ? null : identify(pid);
  let deadline = performance.now() + START_TIMEOUT_MS;
  while (server && performance.now() < deadline) {
    await sleep(CHECK_EVERY_MS, undefined, { signal });
    const address = runningBuiltin();
    if (address) return address;
    if (poll(server) === "gone") deadline = Math.min(deadline, performance.now() + RIVAL_GRACE_MS);
  }
  if (server && poll(server) === "gone" && wasBuiltinElsewhere()) {
    throw new Failure(
      "This home's built-in server seems to run on a loopback that cannot be reached from here, as from a container with a network " +
        "of its own. What is owed is kept for a lastword beside it. To record at once, set LASTWORD_URL to a server.",
    );
  }
  throw new Failure(
    `The built-in server did not start. See ${homePath("logs", "server.log")}, or run \`lastword serve\` to see why.`,
  );
}
