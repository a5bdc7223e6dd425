import { resolve } from "node:path";
import { attempt, messageOf } from "../base/errors.ts";
import type { Log } from "../base/log.ts";
import { rememberToken } from "../client/tokens.ts";
import { whyUnrecorded } from "../config/exclusion.ts";
import { chooseServer } from "../config/settings.ts";
import { loadSettings, salvageSettings } from "../config/settings-file.ts";
import { termsOf } from "../config/terms.ts";
import { environmentOf } from "../process/details.ts";
import { findTerminal } from "../process/find-terminal.ts";
import { identify, lineage, probe, processTable } from "../process/probe.ts";
import type { Hook } from "../sessions/model/hook.ts";
import { LAUNCH_VARIABLE } from "../sessions/model/managed/record.ts";
import type { HookReport, Vendor } from "../vendors/vendor.ts";
import { isLastHook } from "./last-hook.ts";

/** Longer texts are dropped, not cut: a cut could leave half a secret that masking no longer recognises. */
const MAX_TEXT_CHARS = 16 * 1024;

/** Finds out what only the hook's own process can: its agent, and the settings that its environment gives. */
export function describeHook(vendor: Vendor, report: HookReport, log: Log): Hook {
  const found = vendor.findAgent(report, lineage(process.ppid), process.env);
  const identity = found && identify(found.pid);
  const agent = found &&
    identity && {
      process: identity,
      sessionLock: found.sessionLock,
      relay: found.relay === undefined ? undefined : identify(found.relay),
      headless: found.headless,
      terminal: found.sessionLock ? undefined : findTerminal(found.pid),
      wasGone: probe(identity) === "gone",
    };
  // A shared daemon passes on the environment of whichever terminal happened to start it.
  const env = agent?.sessionLock ? {} : process.env;
  // In GitHub Actions, Gemini gives its hooks only a few of its variables.
  const agentsEnv =
    agent && processTable.isCheap ? { ...environmentOf(agent.process.pid, {}), ...process.env } : process.env;
  const tidied = tidy(report);
  const hook: Hook = {
    vendor: vendor.name,
    report: tidied,
    at: Date.now(),
    agent,
    server: null,
    unrecorded: null,
    launch: env[LAUNCH_VARIABLE] ?? null,
    terms: termsOf(agentsEnv, false),
    isAwaited: isLastHook({ report, agent }, agentsEnv),
  };
  try {
    const settings = loadSettings();
    if (settings.visibility === "private") hook.terms = { ...hook.terms, isPrivate: true };
    hook.unrecorded = whyUnrecorded(settings, tidied.cwd);
    hook.server = chooseServer(settings, env);
    rememberToken(hook.server, env);
  } catch (error) {
    hook.unrecorded = whyUnrecorded(salvageSettings(), tidied.cwd);
    log(`${hook.server === null ? "No new session is recorded until this is mended. " : ""}${messageOf(error)}`);
  }
  return hook;
}

/** Without these, a summary that the user has asked the agent for would go to a provider that they did not choose. */
export function providerOf({ providerVariables }: Vendor, { agent }: Hook): NodeJS.ProcessEnv {
  if (!providerVariables || !agent || attempt(() => loadSettings()["summary.mode"], null) !== "agent") return {};
  const own = Object.entries(environmentOf(agent.process.pid, {}));
  return Object.fromEntries(own.filter(([name]) => providerVariables.test(name)));
}

export function tidy(report: HookReport): HookReport {
  const cwd = resolve(report.cwd);
  const tidied = { ...report, cwd, transcriptPath: report.transcriptPath && resolve(cwd, report.transcriptPath) };
  const isTooLong = (value: unknown): boolean => typeof value === "string" && value.length > MAX_TEXT_CHARS;
  const emptied = Object.entries(tidied).flatMap(([key, value]) => (isTooLong(value) ? [[key, ""]] : []));
  return { ...tidied, ...Object.fromEntries(emptied) };
}
