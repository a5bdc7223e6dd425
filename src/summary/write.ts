import type { Database } from "../base/database.ts";
import { messageOf } from "../base/errors.ts";
import type { Settings } from "../config/settings.ts";
import { summaryOf } from "../conversation/summary.ts";
import { mask } from "../redaction/mask.ts";
import { openLog } from "../redaction/masked-log.ts";
import type { Session } from "../sessions/model/record.ts";
import { getFact, setFact } from "../sessions/store/facts.ts";
import { VENDORS } from "../vendors/index.ts";
import { modelSummary } from "./model.ts";
import { findDigest } from "./source.ts";

const SERVER_BUDGET_MS = 10_000;

export interface Summary {
  content: string;
  /** Null for the free summary. An agent does not say which model it used, so this is the agent's name. */
  model: string | null;
}

export interface Brief {
  settings: Settings;
  mayUseModel: boolean;
}

/** The model's summary if the user has opted in and it can be had, else the free one. */
export async function writeSummary(db: Database, session: Session, brief: Brief): Promise<Summary> {
  const { settings, mayUseModel } = brief;
  const log = openLog(session.id);
  const digest = await findDigest(db, session, SERVER_BUDGET_MS);
  if (settings["summary.mode"] === "agent" && mayUseModel) {
    try {
      spendAllowance(db, settings["summary.dailyLimit"]);
      return { content: mask(await modelSummary(VENDORS[session.vendor], digest, process.env)), model: session.vendor };
    } catch (error) {
      log(`Writing the free summary instead of the model's: ${messageOf(error)}`);
    }
  }
  return { content: summaryOf(digest), model: null };
}

/** Counted before the model is asked, because a run that fails has cost tokens too. */
function spendAllowance(db: Database, dailyLimit: number): void {
  db.transaction(() => {
    const day = new Date().toDateString();
    const used = getFact(db, "model summaries");
    const count = used?.day === day ? used.count : 0;
    if (count >= dailyLimit) throw new Error(`summary.dailyLimit (${dailyLimit}) is used up for today.`);
    setFact(db, "model summaries", { day, count: count + 1 });
  });
}
