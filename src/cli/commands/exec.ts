import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { messageOf } from "../../base/errors.ts";
import { homePath } from "../../base/home.ts";
import { checkLease, EXEC_VARIABLE } from "../../config/terms.ts";
import { runInForeground } from "../../process/foreground.ts";
import { waitForSessions } from "../../recovery/exec.ts";
import { failureOf } from "../../sessions/store/failures.ts";
import { apply, getSession, idsUnderExec } from "../../sessions/store/sessions.ts";
import { spooledFiles } from "../../sessions/store/spool.ts";
import { openState } from "../../sessions/store/state-db.ts";
import { command, mainOf } from "../command.ts";
import { say } from "../terminal.ts";

const WAIT_MS = 30_000;

export const main = mainOf(
  command("exec")
    .usage("-- <command> [arguments...]")
    .argument("<command...>", "an agent, or anything that starts agents")
    .passThroughOptions()
    .action(exec),
);

async function exec(commandLine: string[]): Promise<void> {
  checkLease(process.env);
  const id = randomUUID();
  const stop = new AbortController();
  let isWaiting = false;
  process.exitCode = await runInForeground(commandLine, { ...process.env, [EXEC_VARIABLE]: id }, (signal) => {
    // SIGTERM is followed by SIGKILL anyway, and until then the wait is of use.
    if (isWaiting && signal === "SIGINT") stop.abort();
    else if (!isWaiting && signal === "SIGTERM" && process.pid === 1) noteContainerStop(id);
  });
  isWaiting = true;
  const timer = setTimeout(() => stop.abort(), WAIT_MS);
  // The command's status stands, whatever happens to its record.
  await finish(id, stop.signal).catch((error: unknown) => say(`lastword: ${messageOf(error)}`));
  clearTimeout(timer);
}

const hasState = (): boolean => existsSync(homePath("state.db")) || spooledFiles().length > 0;

/** Only the container's runtime signals its first process. */
function noteContainerStop(exec: string): void {
  try {
    if (!hasState()) return;
    const db = openState(250);
    for (const id of idsUnderExec(db, exec)) apply(db, id, { type: "container_stopping" });
  } catch {
    // The end then has no cause, and the signal must still go on.
  }
}

async function finish(exec: string, signal: AbortSignal): Promise<void> {
  if (!hasState()) return;
  const db = openState();
  for (const id of await waitForSessions(db, exec, signal)) {
    const why = getSession(db, id)?.run.end
      ? (failureOf(db, id)?.message ?? "Its end or its summary is still on the way.")
      : "Its agent is still running.";
    say(`lastword: The server does not have all of session ${id}. ${why} \`lastword recover --wait\` goes on waiting.`);
  }
}
