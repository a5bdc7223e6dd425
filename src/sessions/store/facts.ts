import type { Database } from "../../base/database.ts";
import type { Fields } from "../../base/loose.ts";
import type { Identity } from "../../process/identity.ts";
import type { Worktree } from "../../protocol/views.ts";
import type { VendorName } from "../../vendors/names.ts";

/** Small values that no transition decides. */
export interface Facts {
  [lastHook: `last hook:${string}`]: number;
  [takenIn: `spool:${string}`]: true;
  /** The server said so in its last answer to a start. */
  [takesStatus: `takes status:${string}`]: boolean;
  [takesLease: `takes lease:${string}`]: boolean;
  [takesImport: `takes import:${string}`]: boolean;
  /** By session: what git said when its latest run had ended. */
  [worktree: `worktree:${string}`]: { run: number; worktree: Worktree | null };
  /** By session, then the agent's PID and start. */
  [descendants: `descendants:${string}`]: Sighting;
  /** By session: its latest run was ended here on silence alone. */
  [presumed: `presumed:${string}`]: true;
  /** By session: it was deleted from its server from here. This outlasts its record, so that no import brings it back. */
  [deleted: `deleted:${string}`]: true;
  /** By session: the last thing that `notify.command` was run for. */
  [notified: `notified:${string}`]: Notified;
  "model summaries": { day: string; count: number };
}

export interface Notified {
  run: number;
  /** Of a wait: when its hook came, and how many turns and results there had been. */
  askedAt?: number;
  progress?: number;
  hasDied?: true;
}

/** The processes that have been seen below an agent, and were alive at the last look. */
export interface Sighting {
  sessionId: string;
  agent: Identity;
  /** Start tokens by PID, in the agent's realm. */
  seen: Record<number, string>;
}

export function getFact<Name extends keyof Facts>(db: Database, name: Name): Facts[Name] | null {
  const row = db.get<{ value: string }>("SELECT value FROM facts WHERE name = ?", name);
  return row ? JSON.parse(row.value) : null;
}

export function setFact<Name extends keyof Facts>(db: Database, name: Name, value: Facts[Name]): void {
  db.run("INSERT OR REPLACE INTO facts VALUES (?, ?)", name, JSON.stringify(value));
}

export function forgetFact(db: Database, name: keyof Facts): void {
  db.run("DELETE FROM facts WHERE name = ?", name);
}

export function presumedIds(db: Database): string[] {
  const rows = db.all<{ name: string }>("SELECT name FROM facts WHERE name GLOB 'presumed:*'");
  return rows.map(({ name }) => name.slice("presumed:".length));
}

export function lastHookAt(db: Database, vendor: VendorName): number | null {
  return getFact(db, `last hook:${vendor}`);
}

export function takesStatus(db: Database, server: string): boolean {
  return getFact(db, `takes status:${server}`) === true;
}

/** `answer` is the server's to a start. */
export function noteWhatIsTaken(db: Database, server: string, answer: Fields): void {
  for (const what of ["status", "lease", "import"] as const) {
    const [name, isTaken] = [`takes ${what}:${server}` as const, answer[`takes_${what}`] === true];
    if (isTaken !== (getFact(db, name) === true)) setFact(db, name, isTaken);
  }
}
