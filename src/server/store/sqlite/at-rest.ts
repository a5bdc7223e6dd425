import { existsSync } from "node:fs";
import { readingFile } from "../../../base/database-checks.ts";

/** What a server would say of a session's last line, read from its file with no server running. Null if it has no such session. */
export function lastLineInFile(path: string, sessionId: string): number | null {
  if (!existsSync(path)) return null;
  const sql = `SELECT coalesce(last_line, -1) AS last FROM sessions
    LEFT JOIN streams ON session = key AND agent_id = '' WHERE sessions.id = ?`;
  return readingFile(path, (db) => db.get<{ last: number }>(sql, sessionId)?.last ?? null);
}
