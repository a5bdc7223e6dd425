// Carries a plan out. Each session is committed with all that it owes in one step, so a kill doubles nothing.

import type { Database } from "../../base/database.ts";
import { EXIT, Failure, messageOf } from "../../base/errors.ts";
import { tryLock } from "../../base/lock.ts";
import { once } from "../../base/once.ts";
import { Server } from "../../client/server.ts";
import type { Settings } from "../../config/settings.ts";
import { isWorthRecording } from "../../conversation/threshold.ts";
import { deliverAll } from "../../delivery/deliver-all.ts";
import type { DeliveryServices } from "../../delivery/services.ts";
import { isImported } from "../../sessions/model/import.ts";
import { refusalOf } from "../../sessions/store/outbox.ts";
import { apply, getSession } from "../../sessions/store/sessions.ts";
import type { VendorName } from "../../vendors/names.ts";
import { uncompressedName } from "../../vendors/stored-files.ts";
import type { Conversation } from "../../vendors/vendor.ts";
import type { Host } from "../running.ts";
import { examine, importEventOf, type Setting } from "./event.ts";
import { Groups } from "./groups.ts";
import { type FolderCheck, folderCheck, type LeftOut } from "./left-out.ts";
import type { Candidate, Plan } from "./plan.ts";
import { dropUnpacked } from "./unpack.ts";

const AT_ONCE = 4;
/** For one session: a minute, and the time that its files take at 50 KB a second. */
const deliveryMs = (bytes: number): number => Math.min(2 ** 31 - 1, Math.ceil(60_000 + bytes / 50));

export interface ImportServices extends DeliveryServices {
  /** Gives a running agent's conversation a watcher. A new record is dated `startedAt`. */
  adopt(db: Database, vendor: VendorName, conversation: Conversation, host: Host, startedAt?: number): void;
}

export interface Outcome extends Omit<Plan, "candidates"> {
  imported: number;
  adopted: number;
  /** Why it stopped before the end, if it did. */
  stoppedBy: string | null;
}

export interface Job {
  db: Database;
  services: ImportServices;
  server: string;
  settings: Settings;
  onDone(candidate: Candidate): void;
}

export async function runImport(job: Job, { candidates, leftOut, problems }: Plan): Promise<Outcome> {
  const { db, services, server, settings } = job;
  const lock = tryLock("import");
  if (!lock) throw new Failure("Another import is running. Try again when it is done.", EXIT.tryLater);
  const outcome: Outcome = { imported: 0, adopted: 0, leftOut: [...leftOut], problems: [...problems], stoppedBy: null };
  const setting: Setting = {
    server,
    settings,
    readRepository: once(services.readRepository),
    onProblem: (problem) => outcome.problems.push(problem),
  };
  const checkFolder = await folderCheck(settings);
  const groups = new Groups(db, services, server);
  const queue = groups.of(candidates);
  const finish = (candidate: Candidate): void => {
    dropUnpacked(db, [candidate.stored.id]);
    job.onDone(candidate);
  };
  const work = async (link: Server): Promise<void> => {
    for (const group of queue) {
      if (outcome.stoppedBy !== null) return;
      const imported: Candidate[] = [];
      for (const candidate of group) {
        const result = await record(job, candidate, setting, checkFolder).catch((error: unknown) => {
          outcome.problems.push(messageOf(error));
        });
        if (result === "imported") imported.push(candidate);
        else if (result === "adopted") outcome.adopted++;
        else if (result) outcome.leftOut.push(result);
        if (result !== "imported") finish(candidate);
      }
      const delivered = await groups.tryWhole(link, imported);
      for (const candidate of imported) {
        const isDelivered = delivered.includes(candidate.stored.id);
        if (isDelivered || (outcome.stoppedBy === null && (await deliver(job, candidate, outcome))))
          noteImported(db, candidate, outcome);
        finish(candidate);
      }
    }
  };
  const links = Array.from({ length: AT_ONCE }, () => new Server(server));
  try {
    await Promise.all(links.map(work));
    dropUnpacked(db);
    return outcome;
  } finally {
    for (const link of links) link.close();
    lock.release();
  }
}

async function record(
  { db, services }: Job,
  candidate: Candidate,
  setting: Setting,
  checkFolder: FolderCheck,
): Promise<"imported" | "adopted" | LeftOut> {
  const { vendor, stored, host, rev, isBegun } = candidate;
  if (isBegun) return "imported";
  const before = getSession(db, stored.id);
  if ((before?.rev ?? 0) !== rev) return "recorded";
  const examined = examine(candidate, before?.crossed ? (before.run.end?.endedAt ?? 0) : 0);
  const { examiner, transcriptPath } = examined;
  const leftOut = checkFolder(examiner, stored) ?? (isWorthRecording(examiner.state) ? null : "empty");
  if (leftOut) return leftOut;
  if (host) {
    const conversation = { id: stored.id, cwd: examiner.folderOf(stored), transcriptPath };
    services.adopt(db, vendor, conversation, host, examiner.times?.first);
    return "adopted";
  }
  if (before?.crossed && !examiner.times) return "recorded";
  const after = apply(db, stored.id, await importEventOf(candidate, examined, setting));
  return after && isImported(after) ? "imported" : "recorded";
}

/** Resolves to whether it was delivered. */
async function deliver({ db, services }: Job, { stored, bytes }: Candidate, outcome: Outcome): Promise<boolean> {
  const signal = AbortSignal.timeout(deliveryMs(bytes));
  try {
    await deliverAll(db, services, stored.id, signal);
    return true;
  } catch (error) {
    outcome.stoppedBy ??= signal.aborted ? `Session ${stored.id} took too long to deliver.` : messageOf(error);
    return false;
  }
}

function noteImported(db: Database, { stored: { id, paths } }: Candidate, outcome: Outcome): void {
  const { transcriptPath: from = null, run } = getSession(db, id) ?? {};
  // That is where its agent will unpack it, should it be resumed.
  const to = uncompressedName(paths.at(-1) as string);
  if (run && isImported({ run }) && to !== from) apply(db, id, { type: "moved", from, to });
  const refusal = run && (refusalOf(db, id, run.number, "start") ?? refusalOf(db, id, run.number, "end"));
  if (refusal) outcome.problems.push(`The server refused the session in ${paths.at(-1)}: ${refusal}`);
  else outcome.imported++;
}
