import { READER_VERSION } from "../../../conversation/state.ts";
import type { Stream } from "../store.ts";
import type { Sql } from "./engine.ts";

export function streamRow(sql: Sql, session: number, agentId: string | null): Promise<Stream | undefined> {
  const query = `SELECT id, last_line AS "lastLine", revision FROM streams WHERE session = ? AND agent_id = ?`;
  return sql.get(query, session, agentId ?? "");
}

export async function ensureStream(sql: Sql, session: number, agentId: string | null): Promise<Stream> {
  const known = await streamRow(sql, session, agentId);
  if (known) return known;
  const afterLine = (await streamRow(sql, session, null))?.lastLine ?? -1;
  await sql.insert("streams (session, agent_id, after_line, reader_version)", [
    [session, agentId ?? "", afterLine, READER_VERSION],
  ]);
  return (await streamRow(sql, session, agentId)) as Stream;
}

export async function describeSubagent(
  sql: Sql,
  stream: Stream,
  agentType: string | null,
  isStopped: boolean,
): Promise<void> {
  await sql.run(
    "UPDATE streams SET agent_type = coalesce(?, agent_type), is_stopped = ? WHERE id = ?",
    agentType,
    isStopped,
    stream.id,
  );
}

export async function saveGap(
  sql: Sql,
  stream: number,
  line: number,
  { cause, bytes }: { cause: string; bytes: number },
): Promise<void> {
  await sql.run("INSERT INTO gaps VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING", stream, line, cause, bytes);
}
