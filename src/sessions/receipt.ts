import type { Database } from "../config/database.ts";
import type { GapCause } from "../protocol/wire.ts";
import { transcriptSize } from "./evidence.ts";
import type { Owed, Session } from "./record.ts";
import { MAIN_STREAM } from "./streams.ts";
import type { Trouble } from "./troubles.ts";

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

type Of<Row> = Row & { id: string };

/** Reads each table once, however many receipts are then asked for. */
export function readReceipts(db: Database): (session: Session) => Receipt {
  const bySession = <Row>(sql: string): ((id: string) => Row[]) => {
    const groups = new Map<string, Row[]>();
    for (const row of db.all<Of<Row>>(sql)) groups.get(row.id)?.push(row) ?? groups.set(row.id, [row]);
    return (id) => groups.get(id) ?? [];
  };
  const streamsOf = bySession<{ agentId: string; count: number; offset: number }>(
    `SELECT session_id AS id, agent_id AS agentId, checkpoint ->> 'count' AS count, checkpoint ->> 'offset' AS offset
     FROM streams`,
  );
  const gapsOf = bySession<Receipt["gaps"][number]>(
    "SELECT session_id AS id, agent_id AS agentId, line, cause, bytes FROM gaps",
  );
  const entriesOf = bySession<{ kind: Owed["kind"]; refusal: string | null }>(
    "SELECT session_id AS id, kind, refusal FROM outbox ORDER BY seq",
  );
  const troublesOf = bySession<{ trouble: string }>("SELECT session_id AS id, trouble FROM troubles");

  return ({ id, run, transcriptPath }) => {
    const main = streamsOf(id).find(({ agentId }) => agentId === MAIN_STREAM);
    const owed = entriesOf(id).flatMap(({ kind, refusal }) => (refusal === null ? [kind] : []));
    const refused = entriesOf(id).flatMap(({ kind, refusal }) => (refusal === null ? [] : [{ kind, refusal }]));
    const trouble = JSON.parse(troublesOf(id)[0]?.trouble ?? "null") as Trouble | null;
    const isStreaming = run.announced && (!run.end?.settled || owed.includes("end"));
    const unsentBytes = isStreaming ? Math.max(0, transcriptSize(transcriptPath) - (main?.offset ?? 0)) : 0;
    return {
      linesSent: main?.count ?? 0,
      subagentLinesSent: streamsOf(id).reduce((sum, { count }) => sum + count, 0) - (main?.count ?? 0),
      unsentBytes,
      gaps: gapsOf(id),
      owed,
      refused,
      trouble,
      // What is merely on its way does not count, except for the start and the end.
      undelivered:
        (trouble !== null && (owed.length > 0 || unsentBytes > 0)) ||
        run.end?.settled === false ||
        entriesOf(id).some(({ kind }) => kind === "start" || kind === "end"),
    };
  };
}
