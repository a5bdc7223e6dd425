import type { Database } from "../../base/database.ts";

/** Why a session's last delivery failed. It is cleared by the next one that succeeds. */
export interface Trouble {
  kind: "token" | "server" | "local";
  message: string;
  /** The server's own `Retry-After`, which every process honours. */
  notBefore: number | null;
}

export function troubleOf(db: Database, sessionId: string): Trouble | null {
  const row = db.get<{ trouble: string }>("SELECT trouble FROM troubles WHERE session_id = ?", sessionId);
  return row ? (JSON.parse(row.trouble) as Trouble) : null;
}

/** Writes only on a change, so a retry loop that keeps failing the same way writes nothing. */
export function setTrouble(db: Database, sessionId: string, trouble: Trouble | null): void {
  const text = JSON.stringify(trouble);
  if (text === JSON.stringify(troubleOf(db, sessionId))) return;
  if (trouble) db.run("INSERT OR REPLACE INTO troubles VALUES (?, ?)", sessionId, text);
  else db.run("DELETE FROM troubles WHERE session_id = ?", sessionId);
}
