import type { Database } from "../config/database.ts";
import type { HookEvent } from "./hook-transition.ts";

/**
 * Called inside the hook's transaction. Returns the ids of the records that it changed if the hook is a managed
 * session's to take, or null to have it taken as an observed session's.
 */
export function takeManagedHook(_db: Database, _event: HookEvent): string[] | null {
  return null;
}
