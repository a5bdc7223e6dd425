import type { Database } from "../../base/database.ts";
import type { Owed, Session } from "../model/record.ts";
import { needsSupervisor } from "../model/record.ts";
import type { Delivery, RecordedGap } from "../store/deliveries.ts";
import { deliveriesOf } from "../store/deliveries.ts";
import type { DeliveryFailure } from "../store/failures.ts";
import { pendingOf } from "../store/outbox.ts";
import { getSession } from "../store/sessions.ts";
import { MAIN_STREAM } from "../store/streams.ts";
import { hasSummaryJob } from "../store/summary-jobs.ts";
import { transcriptSize } from "./evidence.ts";

/** What the server has acknowledged of a session, and what it has not. */
export interface Receipt {
  linesSent: number;
  subagentLinesSent: number;
  unsentBytes: number;
  gaps: RecordedGap[];
  owed: Owed["kind"][];
  refused: { kind: Owed["kind"]; refusal: string }[];
  failure: DeliveryFailure | null;
  undelivered: boolean;
}

/** Each session with its receipt. */
export function withReceipts(db: Database, sessions: Session[]): { session: Session; receipt: Receipt }[] {
  const deliveries = deliveriesOf(
    db,
    sessions.map(({ id }) => id),
  );
  return sessions.map((session, index) => ({ session, receipt: receiptFrom(session, deliveries[index] as Delivery) }));
}

export function receiptOf(db: Database, session: Session): Receipt {
  return (withReceipts(db, [session])[0] as { receipt: Receipt }).receipt;
}

/** Whether the session is over, and the server has its end and the summary that it asked for. */
export function isOnRecord(db: Database, id: string): boolean {
  const session = getSession(db, id);
  const isOpen = session !== null && (!session.run.end?.settled || needsSupervisor(session));
  const owes = (): boolean => pendingOf(db, id).length > 0;
  // An end in the outbox becomes a job, and the job a summary in the outbox, so the outbox is looked at on both sides.
  return !isOpen && !owes() && !hasSummaryJob(db, id) && !owes();
}

function receiptFrom({ run, transcriptPath }: Session, { streams, gaps, entries, failure }: Delivery): Receipt {
  const [, linesSent = 0, offset = 0] = streams.find(([agentId]) => agentId === MAIN_STREAM) ?? [];
  const owed = entries.flatMap(({ kind, refusal }) => (refusal === null ? [kind] : []));
  const isStreaming = run.announced && (!run.end?.settled || owed.includes("end"));
  const unsentBytes = isStreaming ? Math.max(0, transcriptSize(transcriptPath) - offset) : 0;
  return {
    linesSent,
    subagentLinesSent: streams.reduce((sum, [, count]) => sum + count, 0) - linesSent,
    unsentBytes,
    gaps,
    owed,
    refused: entries.flatMap(({ kind, refusal }) => (refusal === null ? [] : [{ kind, refusal }])),
    failure,
    // What is merely on its way does not count, except for the start and the end.
    undelivered:
      (failure !== null && (owed.length > 0 || unsentBytes > 0)) ||
      run.end?.settled === false ||
      entries.some(({ kind }) => kind === "start" || kind === "end"),
  };
}
