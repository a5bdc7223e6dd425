import { existsSync } from "node:fs";
import type { Database } from "../../base/database.ts";
import { checkIntegrity, checkRoomFor } from "../../base/database-checks.ts";
import { faultOf } from "../../base/database-errors.ts";
import { messageOf } from "../../base/errors.ts";
import { homeFolder, homePath } from "../../base/home.ts";
import { missedSessions } from "../../sessions/inspect/missed.ts";
import { openState } from "../../sessions/store/state-db.ts";
import { FORMATS } from "../../vendors/formats.ts";
import { ago, counted, quoted } from "../format.ts";
import { type Finding, finding } from "./finding.ts";

const MAX_MISSED_SHOWN = 10;

export function checkHome(): Finding {
  try {
    checkRoomFor(homePath("state.db"));
    return finding("home", "ok", homeFolder());
  } catch (error) {
    return finding(
      "home",
      "problem",
      messageOf(error),
      "Until then, new sessions are not recorded and delivery waits.",
    );
  }
}

export function checkState(): { db: Database | null; verdict: Finding } {
  const path = homePath("state.db");
  if (!existsSync(path)) return { db: null, verdict: finding("state.db", "ok", `nothing recorded yet in ${path}`) };
  try {
    checkIntegrity(path);
    return { db: openState(), verdict: finding("state.db", "ok", path) };
  } catch (error) {
    return { db: null, verdict: finding("state.db", "problem", messageOf(error)) };
  }
}

/** Whichever server the settings name now, earlier sessions may be in this one. */
export function checkServerFile(): Finding[] {
  const path = homePath("server.db");
  if (!existsSync(path)) return [];
  try {
    checkIntegrity(path);
    checkRoomFor(path);
    return [finding("server.db", "ok", path)];
  } catch (error) {
    const remedy = "Then `lastword recover --resend SESSION...` sends sessions again, from their transcripts.";
    return [finding("server.db", "problem", messageOf(error), faultOf(error) === "corrupt" ? remedy : null)];
  }
}

export function checkMissed(db: Database | null): Finding[] {
  const missed = missedSessions(db);
  const findings = missed.slice(0, MAX_MISSED_SHOWN).map(({ vendor, id, at, cwd, notes }) => {
    const { displayName, resumeCommand } = FORMATS[vendor];
    const detail = `${displayName} session ${id} was not recorded ${ago(Date.now() - at)}, because the home could not be written`;
    const resume = `\`${resumeCommand(id).join(" ")}\` in ${cwd ? quoted(cwd) : "its folder"}`;
    const remedy = `To record it whole, run ${resume}. To let it go, run \`rm ${notes.map(quoted).join(" ")}\`.`;
    return finding("missed", "problem", detail, remedy);
  });
  const older = missed.length - findings.length;
  return older > 0 ? [...findings, finding("missed", "problem", `and ${counted(older, "older session")}`)] : findings;
}
