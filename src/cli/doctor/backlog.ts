import type { Database } from "../../base/database.ts";
import { logFiles } from "../../base/log.ts";
import { isAgentGone } from "../../sessions/inspect/evidence.ts";
import { withReceipts } from "../../sessions/inspect/receipt.ts";
import { unfinishedSessions } from "../../sessions/store/sessions.ts";
import { setAsideFiles, setAsideFolder, spooledFiles, spoolPath } from "../../sessions/store/spool.ts";
import { counted } from "../format.ts";
import { type Finding, finding } from "./finding.ts";

/** What has not reached a server. Delisted sessions count: they may still owe something. */
export function checkBacklog(db: Database | null): Finding[] {
  const sessions = db ? unfinishedSessions(db) : [];
  const receipts = db ? withReceipts(db, sessions).map(({ session, receipt }) => ({ ...receipt, ...session })) : [];
  const findings: Finding[] = [];

  const stuck = receipts.filter(({ failure, owed, unsentBytes }) => failure && owed.length + unsentBytes > 0);
  for (const message of new Set(stuck.map(({ failure }) => failure?.message))) {
    const count = stuck.filter(({ failure }) => failure?.message === message).length;
    const remedy = "Nothing is lost, and it is retried. Mend the cause, then run `lastword recover`.";
    findings.push(finding("backlog", "problem", `${counted(count, "session")} undelivered: ${message}`, remedy));
  }

  const refused = receipts.filter((receipt) => receipt.refused.length > 0);
  if (refused.length > 0) {
    const detail = `the server refused events of ${counted(refused.length, "session")}, and they were set aside`;
    findings.push(finding("backlog", "warning", detail, `See \`lastword show ${refused.at(-1)?.id}\`.`));
  }

  const setAside = setAsideFiles().length;
  if (setAside > 0) {
    const detail = `${counted(setAside, "spooled hook")} could not be taken in, and ${setAside === 1 ? "is" : "are"} set aside in ${setAsideFolder()}`;
    const remedy = `${logFiles("hooks")[1]} says why. Move a file back to ${spoolPath("")} to try it again, or delete it.`;
    findings.push(finding("backlog", "warning", detail, remedy));
  }

  const waiting = {
    "lost session": sessions.filter((session) => !session.run.end && isAgentGone(session)).length,
    "undelivered session": receipts.filter(({ failure, owed }) => !failure && owed.length > 0).length,
    "spooled hook": spooledFiles().length,
  };
  const parts = Object.entries(waiting).flatMap(([noun, count]) => (count > 0 ? counted(count, noun) : []));
  if (parts.length > 0) findings.push(finding("backlog", "warning", parts.join(", "), "Run `lastword recover`."));

  return findings.length > 0 ? findings : [finding("backlog", "ok", "nothing is owed")];
}
