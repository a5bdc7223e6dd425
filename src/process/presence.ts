// A PID means nothing in another PID namespace, but a lock in a shared home does. Each watcher, and whoever else
// delivers, holds one for as long as it lives, under a name that starts with its realm.

import { rmSync, statSync, utimesSync } from "node:fs";
import { attempt } from "../base/errors.ts";
import { namesIn } from "../base/files.ts";
import { homePath } from "../base/home.ts";
import { isLockedExclusively, tryLock } from "../base/lock.ts";
import type { Identity } from "./identity.ts";
import type { Realm } from "./table.ts";

/** Others read a lock for an instant to see whether it is free. */
const LOCK_WAIT_MS = 200;
const PREFIX = "process.";

const prefixOf = ({ boot, namespace }: Realm): string => `${PREFIX}${`${boot}${namespace}`.replace(/\W/g, "")}.`;
const nameOf = (own: Identity): string => `${prefixOf(own)}${own.pid}.${own.start?.replace(/\W/g, "")}`;
const locksStarting = (prefix: string): string[] =>
  namesIn(homePath("locks")).filter((name) => name.startsWith(prefix));
const touchedAt = (name: string): number | null => attempt(() => statSync(homePath("locks", name)).mtimeMs, null);
const isHeld = (name: string): boolean => touchedAt(name) !== null && attempt(() => isLockedExclusively(name), true);

let isPresent = false;

export function presencePath(own: Identity): string {
  return homePath("locks", nameOf(own));
}

/** Safe to repeat. A process that cannot have its lock works on, and is only harder to judge from elsewhere. */
export function holdPresence(own: Identity): void {
  if (isPresent || !attempt(() => tryLock(nameOf(own), LOCK_WAIT_MS, "EXCLUSIVE"), null)) return;
  isPresent = true;
  process.once("exit", () => attempt(() => rmSync(presencePath(own)), undefined));
}

/** The file's time is its holder's last sign of life, and a change of it wakes a watcher in a container or CI. */
export function touchPresence(holder: Identity): void {
  attempt(() => utimesSync(presencePath(holder), new Date(), new Date()), undefined);
}

/** Whether the process took a lock and has been killed since. */
export function hasLeftLock(holder: Identity): boolean {
  return touchedAt(nameOf(holder)) !== null && !isHeld(nameOf(holder));
}

export function isAnyPresentIn(realm: Realm): boolean {
  return locksStarting(prefixOf(realm)).some(isHeld);
}

export function lastPresentIn(realm: Realm): number {
  return Math.max(0, ...locksStarting(prefixOf(realm)).map((name) => Math.floor(touchedAt(name) ?? 0)));
}

/** Deletes the locks of killed processes, except in the realms that a run still asks about. */
export function forgetKilled(inUse: Realm[]): void {
  for (const name of locksStarting(PREFIX)) {
    const isNew = Date.now() - (touchedAt(name) ?? 0) < 60_000;
    if (isNew || inUse.some((realm) => name.startsWith(prefixOf(realm))) || isHeld(name)) continue;
    rmSync(homePath("locks", name), { force: true });
  }
}
