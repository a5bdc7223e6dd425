import { Failure } from "../../base/errors.ts";
import type { Switch } from "../../vendors/switch.ts";
import { SWITCH_FINDERS } from "../../vendors/switches.ts";
import type { Vendor } from "../../vendors/vendor.ts";
import { requireHooks } from "./for-launch.ts";
import { hookCommand } from "./launcher.ts";

/** What would keep the hooks of an agent that is started in this way from reaching lastword. */
export function switchedOffBy(
  vendor: Vendor,
  env: NodeJS.ProcessEnv,
  folder: string,
  args: string[] = [],
): Switch | null {
  return SWITCH_FINDERS[vendor.name]({ env, folder, args, hookCommand: hookCommand(vendor, env) });
}

/** `requireHooks` for commands. A watcher does without, since the command that asked for its launch has looked. */
export function requireWorkingHooks(vendor: Vendor, env: NodeJS.ProcessEnv, folder: string, args: string[]): void {
  const off = switchedOffBy(vendor, env, folder, args);
  if (off) {
    throw new Failure(
      `${vendor.displayName}'s hooks are switched off, and a managed session needs them. Remove ${off.setting} from ${off.source}.`,
    );
  }
  requireHooks(vendor, env);
}
