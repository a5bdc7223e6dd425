import { missingHooks, requireHooks } from "../../hooks/install/for-launch.ts";
import { takeMissedHook } from "../../hooks/intake.ts";
import { takeInSpool } from "../../hooks/spool.ts";
import type { SupervisorServices } from "../../supervisor/context.ts";
import { ensureWatcher } from "../../watcher/registration.ts";

export const SUPERVISOR_SERVICES: SupervisorServices = {
  takeInSpool,
  takeMissedHook,
  requireHooks,
  missingHooks,
  ensureWatcher,
};
