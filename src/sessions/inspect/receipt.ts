import type { Database } from "../../base/database.ts";
import type { GapCause } from "../../protocol/wire.ts";
import type { Owed, Session } from "../model/record.ts";
import { MAIN_STREAM } from "../store/streams.ts";
import type { Trouble } from "../store/troubles.ts";
import { transcriptSize } from "./evidence.ts";

/** What the server has acknowledged of a session, and what it has not. */
export interface Receipt {
  linesSent: number;
  subagentLinesSent: number;
  unsentBytes: number;
  gaps: { agentId: string; line: number; cause: GapCause; bytes: number }[];
  owed: Owed["kind"][];
  refused: { kind: Owed["kind"]; refusal: string }[];
  trouble: Trouble | null;
  undelivered: boolean;
}

interface Ledger {
  streams: [agentId: string, count: number, offset: number][];
  gaps: Receipt["gaps"];
  entries: { kind: Owed["kind"]; refusal: string | null }[];
  trouble: Trouble | null;
}

// One JSON text for all sessions, because `ls` may ask for thousands and rows are slow to turn into objects.
const LEDGERS = `
  SELECT json_group_array(json_object(
    'streams', (SELECT json_group_array(json_array(agent_id, checkpoint ->> 'count', checkpoint ->> 'offset'))
                FROM streams WHERE session_id = asked.value),
    'gaps', (SELECT json_group_array(json_object('agentId', agent_id, 'line', line, 'cause', cause, 'bytes', bytes))
             FROM gaps WHERE session_id = asked.value),
    'entries', (SELECT json_group_array(json_object('kind', kind, 'refusal', refusal) ORDER BY seq)
                FROM outbox WHERE session_id = asked.value),
    'trouble', (SELECT json(trouble) FROM troubles WHERE session_id = asked.value)
  )) AS ledgers FROM json_each(?) AS asked`;

/** Each session with its receipt. */
export function withReceipts(db: Database, sessions: Session[]): { session: Session; receipt: Receipt }[] {
  const row = db.get<{ ledgers: string }>(LEDGERS, JSON.stringify(sessions.map(({ id }) => id)));
  const ledgers = JSON.parse(row?.ledgers ?? "[]") as Ledger[];
  return sessions.map((session, index) => ({ session, receipt: receiptFrom(session, ledgers[index] as Ledger) }));
}

export function receiptOf(db: Database, session: Session): Receipt {
  return (withReceipts(db, [session])[0] as { receipt: Receipt }).receipt;
}

function receiptFrom({ run, transcriptPath }: Session, { streams, gaps, entries, trouble }: Ledger): Receipt {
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
    trouble,
    // What is merely on its way does not count, except for the start and the end.
    undelivered:
      (trouble !== null && (owed.length > 0 || unsentBytes > 0)) ||
      run.end?.settled === false ||
      entries.some(({ kind }) => kind === "start" || kind === "end"),
  };
}
