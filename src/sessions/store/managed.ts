import { rmSync } from "node:fs";
import type { Database } from "../../base/database.ts";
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
    const owner = key === undefined ? null : managedByKey(db, key);
    const isNeeded = owner && (needsSupervisor(owner) || owner.state === "hibernated");
    if (key !== undefined && !isNeeded) rmSync(sideFolder(key), { recursive: true, force: true });
    return after;
  });
}
