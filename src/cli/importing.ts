// An import as the user sees it, from `import` and from `install`.

import type { Database } from "../base/database.ts";
import { EXIT, Failure } from "../base/errors.ts";
import { groupedBy } from "../base/groups.ts";
import { reading } from "../client/read-api.ts";
import { serverName } from "../config/settings.ts";
import { loadSettings } from "../config/settings-file.ts";
import { LEFT_OUT, type LeftOut } from "../history/import/left-out.ts";
import { type Candidate, type Plan, planImport } from "../history/import/plan.ts";
import { type Outcome, runImport } from "../history/import/run.ts";
import { currentServer } from "../history/scope.ts";
import { takeInSpool } from "../hooks/spool.ts";
import { limitHeapGrowth } from "../process/tuning.ts";
import { startRecoveryIfNeeded } from "../recovery/work.ts";
import { FORMATS } from "../vendors/formats.ts";
import type { VendorName } from "../vendors/names.ts";
import { counted, size } from "./format.ts";
import { Progress } from "./progress.ts";
import { IMPORT_SERVICES } from "./services/import.ts";

const bytesIn = (candidates: Candidate[]): number => candidates.reduce((sum, { bytes }) => sum + bytes, 0);

export function findImportable(db: Database, vendors: readonly VendorName[], since: number = 0): Promise<Plan> {
  const settings = loadSettings();
  if (!settings.enabled) throw new Failure("Recording is paused. Run `lastword config set enabled true` to go on.");
  takeInSpool(db);
  return reading(currentServer(), (api) => planImport({ db, api, settings, vendors, since }));
}

export function planInWords({ candidates }: Plan): string {
  const byVendor = [...groupedBy(candidates, ({ vendor }) => vendor)].map(
    ([vendor, own]) => `${own.length} of ${FORMATS[vendor].displayName}`,
  );
  const running = candidates.filter(({ host }) => host).length;
  return (
    `Found ${counted(candidates.length, "session")} on disk (${size(bytesIn(candidates))}): ${byVendor.join(", ")}` +
    `${running > 0 ? `; ${running} running now` : ""}.`
  );
}

export const importQuestion = (): string => `Import into ${serverName(currentServer())}, with secrets masked?`;

export async function importWithProgress(db: Database, plan: Plan): Promise<Outcome> {
  limitHeapGrowth();
  const progress = new Progress();
  const all = { sessions: plan.candidates.length, bytes: bytesIn(plan.candidates) };
  const done = { sessions: 0, bytes: 0 };
  const show = (): void => progress.show(done.bytes / all.bytes, `${done.sessions} of ${all.sessions}`);
  const onDone = ({ bytes }: Candidate): void => {
    done.sessions++;
    done.bytes += bytes;
    show();
  };
  show();
  const job = { db, services: IMPORT_SERVICES, server: currentServer(), settings: loadSettings(), onDone };
  return runImport(job, plan).finally(() => {
    progress.clear();
    startRecoveryIfNeeded(db);
  });
}

export function leftOutInWords(leftOut: LeftOut[]): string[] {
  return [...groupedBy(leftOut, (why) => why)].map(([why, all]) => `Left out: ${all.length} ${LEFT_OUT[why]}.`);
}

export function outcomeInWords({ imported, adopted, leftOut, problems }: Outcome): string[] {
  const running = adopted > 0 ? `, and adopted ${adopted} that ${adopted === 1 ? "is" : "are"} running` : "";
  return [
    imported + adopted > 0 ? `Imported ${counted(imported, "session")}${running}.` : "Nothing was imported.",
    ...leftOutInWords(leftOut),
    ...(problems.length > 0 ? [`Failed: ${problems.length}, named above.`] : []),
    ...(imported > 0 ? ["Try `lastword ls`, `lastword search WORDS` or `lastword usage`."] : []),
  ];
}

export function checkFinished({ stoppedBy }: Outcome): void {
  if (stoppedBy === null) return;
  throw new Failure(`The import stopped. ${stoppedBy} Run \`lastword import\` again to go on.`, EXIT.tryLater);
}
