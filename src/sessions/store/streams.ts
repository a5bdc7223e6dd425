import type { Database } from "../../base/database.ts";
import type { Checkpoint, Gap } from "../../transcript/tailer.ts";

/** A session's own transcript, where an agent id is expected. */
export const MAIN_STREAM = "";

export interface SavedStream {
  checkpoint: Checkpoint;
  savedAt: number;
}

export function savedStream(db: Database, sessionId: string, agentId: string): SavedStream | null {
  const row = db.get<{ checkpoint: string; savedAt: number }>(
    "SELECT checkpoint, saved_at AS savedAt FROM streams WHERE session_id = ? AND agent_id = ?",
    sessionId,
    agentId,
  );
  return row ? { checkpoint: JSON.parse(row.checkpoint) as Checkpoint, savedAt: row.savedAt } : null;
}

/** Gaps are keyed by line, so going back over one does not count it again. */
export function saveStream(
  db: Database,
  sessionId: string,
  agentId: string,
  checkpoint: Checkpoint,
  gaps: Gap[],
): void {
  db.run(
    "INSERT OR REPLACE INTO streams VALUES (?, ?, ?, ?)",
    sessionId,
    agentId,
    JSON.stringify(checkpoint),
    Date.now(),
  );
  for (const { number, cause, bytes } of gaps) {
    db.run("INSERT OR IGNORE INTO gaps VALUES (?, ?, ?, ?, ?)", sessionId, agentId, number, cause, bytes);
  }
}
