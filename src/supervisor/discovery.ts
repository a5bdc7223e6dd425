import { whyUnrecorded } from "../config/exclusion.ts";
import { loadSettings } from "../config/settings-file.ts";
import { probe } from "../process/probe.ts";
import { isBlank } from "../sessions/inspect/threshold.ts";
import type { ManagedSession } from "../sessions/model/managed/session.ts";
import { VENDORS } from "../vendors/index.ts";
import type { Context } from "./context.ts";
import { callerEnvironment } from "./environment.ts";

/**
 * An agent whose hooks are untrusted has conversations all the same, and must not pass for empty. If it has one that
 * no hook has told of, this commits the start hook that it owed, and returns true.
 */
export function discoverConversation({ db, services }: Context, { id, vendor, managed }: ManagedSession): boolean {
  const { launch, key, launches, caller } = managed;
  if (
    !launch?.program ||
    launch.firstHookAt !== null ||
    launch.astray ||
    managed.used ||
    probe(launch.program) !== "alive"
  )
    return false;
  const found = VENDORS[vendor].findConversation(launch.program.pid, process.env);
  // A session is typed into and resumed, so it never takes a conversation that may be someone else's.
  if (!found || (found.basis === "guessed" && found.id !== id) || isBlank(vendor, found.transcriptPath)) return false;
  const ids = services.takeMissedHook(db, {
    vendor,
    report: { ...found, kind: "start", source: "startup", model: null, name: null },
    at: Date.now(),
    agent: null,
    server: caller.server,
    unrecorded: whyUnrecorded(loadSettings(), found.cwd),
    launch: `${key}:${launches}`,
  });
  for (const changed of ids) services.ensureWatcher(db, changed, callerEnvironment());
  return true;
}
