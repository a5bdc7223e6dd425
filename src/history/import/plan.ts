// What an import would do. Nothing is changed, and little of each file is read.

import type { Database } from "../../base/database.ts";
import { messageOf } from "../../base/errors.ts";
import type { ReadApi } from "../../client/read-api.ts";
import type { Settings } from "../../config/settings.ts";
import { titleOf } from "../../conversation/reader.ts";
import type { Standing } from "../../protocol/history.ts";
import { isImported } from "../../sessions/model/import.ts";
import { isLive, type Session } from "../../sessions/model/record.ts";
import { getFact } from "../../sessions/store/facts.ts";
import { pendingOf } from "../../sessions/store/outbox.ts";
import { getSession } from "../../sessions/store/sessions.ts";
import { sizeOf } from "../../transcript/scan.ts";
import { modifiedAt } from "../../vendors/disk.ts";
import { HISTORIES } from "../../vendors/histories.ts";
import type { StoredConversation } from "../../vendors/history.ts";
import type { VendorName } from "../../vendors/names.ts";
import { isCompressed } from "../../vendors/stored-files.ts";
import { type Host, type RunningAgents, runningAgents } from "../running.ts";
import { glanceAt, lastActiveAt } from "./examine.ts";
import { type FolderCheck, folderCheck, type LeftOut } from "./left-out.ts";

export interface Candidate {
  vendor: VendorName;
  stored: StoredConversation;
  cwd: string;
  title: string | null;
  lastActiveAt: number;
  bytes: number;
  /** Its agent, if that is running. */
  host: Host | null;
  /** Of its record, or 0 if it has none. */
  rev: number;
  /** An import that was cut short has recorded it, and not delivered all of it. */
  isBegun: boolean;
}

export interface Plan {
  /** Oldest first, so that a request is stored with its own session before any fork's copy of it. */
  candidates: Candidate[];
  leftOut: LeftOut[];
  /** Each names a file or a folder. */
  problems: string[];
}

export interface Survey {
  db: Database;
  api: ReadApi;
  settings: Settings;
  vendors: readonly VendorName[];
  since: number;
}

export async function planImport(survey: Survey): Promise<Plan> {
  const plan: Plan = { candidates: [], leftOut: [], problems: [] };
  const checkFolder = await folderCheck(survey.settings);
  const onUnreadable = (folder: string, error: unknown): void =>
    void plan.problems.push(`Cannot read ${folder}: ${messageOf(error)}.`);
  const unsure: { candidate: Candidate; sentTo: string | null }[] = [];
  for (const vendor of survey.vendors) {
    const conversations = HISTORIES[vendor].stored(process.env, onUnreadable);
    // Looked for afterwards, so that any agent which is in one of these has started by then.
    const running = conversations.length > 0 ? runningAgents(vendor, process.env) : null;
    for (const stored of running ? conversations : []) {
      const record = getSession(survey.db, stored.id);
      let verdict: Candidate | LeftOut;
      try {
        verdict = judgeHere(survey, { vendor, stored, record }, running as RunningAgents, checkFolder);
      } catch (error) {
        plan.problems.push(messageOf(error));
        continue;
      }
      if (typeof verdict === "string") plan.leftOut.push(verdict);
      else if (verdict.isBegun) plan.candidates.push(verdict);
      else unsure.push({ candidate: verdict, sentTo: record?.crossed ? record.run.server : null });
    }
  }
  const standings = await survey.api.standingsOf(unsure.map(({ candidate }) => candidate.stored.id));
  for (const [index, { candidate, sentTo }] of unsure.entries()) {
    const leftOut = judgeThere(standings[index] as Standing, sentTo, survey.api.name);
    if (leftOut) plan.leftOut.push(leftOut);
    else plan.candidates.push(candidate);
  }
  plan.candidates.sort((a, b) => a.lastActiveAt - b.lastActiveAt);
  return plan;
}

interface Found {
  vendor: VendorName;
  stored: StoredConversation;
  record: Session | null;
}

function judgeHere(
  { db, since }: Survey,
  { vendor, stored, record }: Found,
  { hosts, unplaced }: RunningAgents,
  checkFolder: FolderCheck,
): Candidate | LeftOut {
  const path = stored.paths.at(-1) as string;
  const host = hosts.get(stored.id) ?? null;
  const isBegun = record !== null && isImported(record) && pendingOf(db, stored.id).length > 0;
  // A deleted session's record is an excluded one too.
  if (getFact(db, `deleted:${stored.id}`)) return "deleted";
  if (record?.excluded) return "excluded";
  if (record && !isBegun && !hasNews(record, stored, host)) return "recorded";
  const { unmirrored } = stored;
  const activeAt = unmirrored?.lastActiveAt ?? lastActiveAt(path);
  if (activeAt < since && !host && !isBegun) return "older";
  const examiner = glanceAt(vendor, stored);
  if (!examiner) return "empty";
  const cwd = examiner.folderOf(stored);
  const writtenAt = unmirrored?.lastActiveAt ?? modifiedAt(path);
  const isBusy = !host && unplaced.some((agent) => agent.cwd === cwd && writtenAt >= agent.since);
  const paths = [...stored.paths, ...stored.subagents.flatMap((subagent) => subagent.paths)];
  const bytes = unmirrored?.bytes ?? paths.reduce((sum, each) => sum + sizeOf(each), 0);
  const title = titleOf(examiner.state)?.text ?? null;
  const candidate = { vendor, stored, cwd, title, lastActiveAt: activeAt, bytes, host, rev: record?.rev ?? 0, isBegun };
  return checkFolder(examiner, stored) ?? (isBusy && !isBegun ? "busy" : candidate);
}

/** Beyond the end of a run that was watched may lie what was never to be sent, so only an imported one is taken further. */
function hasNews(record: Session, { paths, unmirrored }: StoredConversation, host: Host | null): boolean {
  const path = paths.at(-1) as string;
  const { crossed, managed, listed, run } = record;
  if (isLive(record) || managed) return false;
  if (!crossed) return true;
  if (!listed || !isImported(record) || isCompressed(path)) return false;
  if (unmirrored) return host !== null || unmirrored.lastActiveAt > (run.end?.endedAt ?? 0);
  return host !== null || (sizeOf(path) > (run.end?.until ?? 0) && lastActiveAt(path) > (run.end?.endedAt ?? 0));
}

function judgeThere(standing: Standing, sentTo: string | null, server: string): LeftOut | null {
  if (standing === "deleted") return standing;
  // What went to another server stays with that one, and what this one has lost may have been deleted.
  if (sentTo !== null) return standing === "held" && sentTo === server ? null : "recorded";
  return standing === "held" ? "recorded" : null;
}
