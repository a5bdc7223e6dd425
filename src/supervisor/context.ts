import type { Database } from "../base/database.ts";
import type { Hook } from "../sessions/model/hook.ts";
import type { Vendor } from "../vendors/vendor.ts";
import type { Tmux } from "./tmux.ts";

/** What the supervisor needs of the folders above it. */
export interface SupervisorServices {
  /** Commits the hooks that found the database busy. */
  takeInSpool(db: Database): void;
  /** Commits a hook that an agent owed and did not fire, and returns the ids of the records that it concerned. */
  takeMissedHook(db: Database, hook: Hook): string[];
  /** Fails, with the remedy, if an agent launched in `env` would fire no hooks. */
  requireHooks(vendor: Vendor, env: NodeJS.ProcessEnv, folder: string, args: string[]): void;
  /** The hooks that a launch must add. Null if the agent's own settings have them. */
  missingHooks(vendor: Vendor, env: NodeJS.ProcessEnv): Record<string, unknown[]> | null;
  ensureWatcher(db: Database, sessionId: string, env: NodeJS.ProcessEnv): void;
}

/** What every effect on a managed session works with. */
export interface Context {
  db: Database;
  tmux: Tmux;
  services: SupervisorServices;
}
