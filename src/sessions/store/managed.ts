import { rmSync } from "node:fs";
import type { Database } from "../../base/database.ts";
import { namesIn } from "../../base/files.ts";
import { homePath } from "../../base/home.ts";
import type { ManagedEvent } from "../model/managed/events.ts";
import type { Session } from "../model/record.ts";
import { needsSupervisor } from "../model/record.ts";
import { apply, getSession, managedByKey } from "./sessions.ts";

/** Holds a session's environment and the files of its launches. */
export function sideFolder(key: string): string {
  return homePath("managed", key);
}

/** Commits an event. The side folder holds secrets, so it goes as soon as no launch can come without a new caller. */
export function applyManaged(db: Database, id: string, event: ManagedEvent): Session | null {
  return db.transaction(() => {
    const key = getSession(db, id)?.managed?.key;
    const after = apply(db, id, { type: "managed", event });
    if (key !== undefined && !needsSideFolder(db, key)) db.afterCommit(() => dropUnusedSideFolders(db));
    return after;
  });
}

/** All of them, so also any that a crash or a rollback has left. */
export function dropUnusedSideFolders(db: Database): void {
  // A command saves an environment in the transaction that revives its session, so the write lock keeps that one safe.
  for (const key of namesIn(homePath("managed"))) {
    if (needsSideFolder(db, key)) continue;
    db.transaction(() => needsSideFolder(db, key) || rmSync(sideFolder(key), { recursive: true, force: true }));
  }
}

function needsSideFolder(db: Database, key: string): boolean {
  const session = managedByKey(db, key);
  return session !== null && (needsSupervisor(session) || session.state === "hibernated");
}
