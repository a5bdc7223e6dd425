import type { Database } from "../../base/database.ts";
import type { Owed, Session } from "../model/record.ts";
import type { Delivery, RecordedGap } from "../store/deliveries.ts";
import { deliveriesOf } from "../store/deliveries.ts";
import type { DeliveryFailure } from "../store/failures.ts";
import { MAIN_STREAM } from "../store/streams.ts";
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
