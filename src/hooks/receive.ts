import type { Database } from "../base/database.ts";
import { isBusy } from "../base/database-errors.ts";
import { attempt, messageOf } from "../base/errors.ts";
import type { Log } from "../base/log.ts";
import { startRecovery } from "../process/background.ts";
import type { Identity } from "../process/identity.ts";
import { lineage } from "../process/probe.ts";
import { takeSnapshot } from "../process/snapshot.ts";
import { startRecoveryIfNeeded } from "../recovery/work.ts";
import { goneHolders } from "../sessions/inspect/evidence.ts";
import { mirrorEach } from "../sessions/inspect/mirror.ts";
import type { Hook } from "../sessions/model/hook.ts";
import { isLive } from "../sessions/model/record.ts";
import { getSession } from "../sessions/store/sessions.ts";
import { openState } from "../sessions/store/state-db.ts";
import { VENDORS } from "../vendors/index.ts";
import { withoutSessionVariables } from "../vendors/session-variables.ts";
import type { Vendor } from "../vendors/vendor.ts";
import { reserveWatcher, startReservedWatcher } from "../watcher/registration.ts";
import { describeHook, providerOf } from "./describe.ts";
import { commitHook, prepareHook } from "./intake.ts";
import { waitUntilOnRecord } from "./last-hook.ts";
import { spoolHook, takeInSpool } from "./spool.ts";
import { LAUNCHER_VARIABLE, readHead, readStdinJson } from "./stdin.ts";

/** The strictest agent gives an end hook one second in all. */
const BUSY_TIMEOUT_MS = 250;
/** Nothing will be left to take this hook from the spool. */
const AWAITED_BUSY_TIMEOUT_MS = 1000;

/** Takes the hook on stdin: commits it, and leaves everything slow to a watcher. */
export async function receiveHook(vendor: Vendor, log: Log): Promise<void> {
  const launcher = process.env[LAUNCHER_VARIABLE];
  delete process.env[LAUNCHER_VARIABLE];
  const head = launcher ? readHead() : undefined;
  if (launcher === "spooled") return startRecovery(withoutSessionVariables(process.env));
  const payload = await readStdinJson(head);
  const report = vendor.readHook(payload);
  if (!report) {
    log(
      `Ignored a ${vendor.name} hook: ${payload === undefined ? "stdin held no JSON" : "not a lifecycle hook with a valid session id"}.`,
    );
    return;
  }
  takeSnapshot();
  const runner = Object.values(VENDORS).find(
    (other) => other !== vendor && other.ranHook?.(() => lineage(process.ppid), process.env),
  );
  if (runner) return log(`Ignored a ${vendor.name} hook, because ${runner.displayName} ran it.`);
  const hook = describeHook(vendor, report, log);
  // A hook notes how long the transcript is, to tell what has come since.
  if (!hook.unrecorded)
    mirrorEach(vendor, [report.transcriptPath, "agentId" in report ? report.agentTranscriptPath : null], false, log);
  const env = withoutSessionVariables(process.env);
  let db: Database | undefined;
  let reserved: string[];
  try {
    db = openState(hook.isAwaited ? AWAITED_BUSY_TIMEOUT_MS : BUSY_TIMEOUT_MS);
    reserved = commit(db, hook);
  } catch (error) {
    log(`Spooling a ${report.kind} hook of ${report.id}: ${messageOf(error)}`);
    spoolHook({ ...hook, spooledGone: attempt(() => db && goneHoldersOf(db, report.id), undefined) });
    // Only a lock passes by itself. With a broken database, recovery could do nothing but fail too.
    if (isBusy(error)) startRecovery(env);
    return;
  }
  for (const id of reserved) startReservedWatcher(db, id, { ...providerOf(vendor, hook), ...env });
  startRecoveryIfNeeded(db, env);
  if (hook.isAwaited) await waitUntilOnRecord(db, report.id);
}

/** Returns the sessions for which this process must start a watcher. */
function commit(db: Database, hook: Hook): string[] {
  takeInSpool(db);
  const event = prepareHook(db, hook);
  return db.transaction(() =>
    commitHook(db, event).filter((id) => {
      const session = getSession(db, id);
      return session && isLive(session) && reserveWatcher(db, id);
    }),
  );
}

/** A database that is locked can still be read. */
function goneHoldersOf(db: Database, id: string): Identity[] {
  const session = getSession(db, id);
  return session ? goneHolders(session.run) : [];
}
