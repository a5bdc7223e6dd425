import { requireWorkingHooks } from "../hooks/install/switched-off.ts";
import { takeInSpool } from "../hooks/spool.ts";
import { startRecoveryIfNeeded } from "../recovery/work.ts";
import { openState } from "../sessions/store/state-db.ts";
import { callerEnvironment } from "../supervisor/environment.ts";
import type { RequestContext } from "../supervisor/requests/request.ts";
import { Tmux } from "../supervisor/tmux.ts";
import { SUPERVISOR_SERVICES } from "./services/supervisor.ts";
import { say } from "./terminal.ts";

/** Runs one command on managed sessions. tmux is checked first, so that its absence or failure changes nothing. */
export async function runRequest(
  work: (context: RequestContext) => Promise<void> | void,
  { needsTmux }: { needsTmux: boolean } = { needsTmux: true },
): Promise<void> {
  const tmux = new Tmux(process.env);
  if (needsTmux) await tmux.check();
  const db = openState();
  takeInSpool(db);
  await work({ db, tmux, services: { ...SUPERVISOR_SERVICES, requireHooks: requireWorkingHooks }, say });
  startRecoveryIfNeeded(db, callerEnvironment());
}
