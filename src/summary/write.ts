import type { Database } from "../base/database.ts";
import { messageOf } from "../base/errors.ts";
import { Server } from "../client/server.ts";
import type { Settings } from "../config/settings.ts";
import { mask } from "../redaction/mask.ts";
import { openLog } from "../redaction/masked-log.ts";
import { transcriptSize } from "../sessions/inspect/evidence.ts";
import type { Session } from "../sessions/model/record.ts";
import { getFact, setFact } from "../sessions/store/facts.ts";
import { VENDORS } from "../vendors/index.ts";
import { extractSummary } from "./extract.ts";
import { modelSummary } from "./model.ts";
import { type Recap, type RunEnd, recapOfServer, recapOfTranscript } from "./recap.ts";

const RECAP_BUDGET_MS = 10_000;

export interface Summary {
  content: string;
  /** Null for the free summary. An agent does not say which model it used, so this is the agent's name. */
  model: string | null;
}

export interface Brief extends RunEnd {
  server: string;
  settings: Settings;
  mayUseModel: boolean;
}

/** The model's summary if the user has opted in and it can be had, else the free one. */
export async function writeSummary(db: Database, session: Session, brief: Brief): Promise<Summary> {
  const { settings, mayUseModel } = brief;
  const log = openLog(session.id);
  const recap = await recapOf(session, brief);
  if (settings["summary.mode"] === "agent" && mayUseModel) {
    try {
      spendAllowance(db, settings["summary.dailyLimit"]);
      return { content: mask(await modelSummary(VENDORS[session.vendor], recap, process.env)), model: session.vendor };
    } catch (error) {
      log(`Writing the free summary instead of the model's: ${messageOf(error)}`);
    }
  }
  return { content: extractSummary(recap), model: null };
}

/** From the transcript, which tells more and needs no network. From the server if the transcript is gone. */
async function recapOf({ id, vendor, transcriptPath }: Session, brief: Brief): Promise<Recap> {
  if (transcriptPath !== null && transcriptSize(transcriptPath) > 0) {
    return recapOfTranscript(VENDORS[vendor], transcriptPath, brief);
  }
  const server = new Server(brief.server);
  try {
    const answer = await server.call(
      { method: "GET", path: `/api/sessions/${id}/recap` },
      AbortSignal.timeout(RECAP_BUDGET_MS),
    );
    return recapOfServer(answer.json);
  } finally {
    server.close();
  }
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
