import type { Database } from "../../base/database.ts";

/** Why a session's last delivery failed. It is cleared by the next one that succeeds. */
export interface DeliveryFailure {
  kind: "token" | "server" | "local";
  message: string;
  /** The server's own `Retry-After`, which every process honours. */
  notBefore: number | null;
}

export function failureOf(db: Database, sessionId: string): DeliveryFailure | null {
  const row = db.get<{ failure: string }>("SELECT trouble AS failure FROM troubles WHERE session_id = ?", sessionId);
  return row ? (JSON.parse(row.failure) as DeliveryFailure) : null;
}

/** Writes only on a change, so a retry loop that keeps failing the same way writes nothing. */
export function setFailure(db: Database, sessionId: string, failure: DeliveryFailure | null): void {
  const text = JSON.stringify(failure);
  if (text === JSON.stringify(failureOf(db, sessionId))) return;
  if (failure) db.run("INSERT OR REPLACE INTO troubles VALUES (?, ?)", sessionId, text);
  else db.run("DELETE FROM troubles WHERE session_id = ?", sessionId);
}
