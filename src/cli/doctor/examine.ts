import { spawnSync } from "node:child_process";
import { messageOf } from "../../base/errors.ts";
import { rememberToken } from "../../client/tokens.ts";
import { whyUnrecorded } from "../../config/exclusion.ts";
import { chooseServer, type Settings } from "../../config/settings.ts";
import { loadSettings } from "../../config/settings-file.ts";
import { checkLease } from "../../config/terms.ts";
import { checkBacklog } from "./backlog.ts";
import { type Finding, finding } from "./finding.ts";
import { checkHooks } from "./hooks.ts";
import { checkLeftovers } from "./leftovers.ts";
import { checkLogin } from "./login.ts";
import { checkServer } from "./server.ts";
import { checkHome, checkMissed, checkServerFile, checkState } from "./storage.ts";

const OLDEST_TMUX = 3.2;

/** Runs every check. One that fails never stops the others. */
export async function examine(): Promise<Finding[]> {
  const { server, verdict: settings } = checkSettings();
  const { db, verdict: state } = checkState();
  return [
    ...checkHooks(db),
    settings,
    checkHome(),
    state,
    ...checkServerFile(),
    ...(server ? await checkServer(server) : [finding("server", "skipped", "the settings name none that is valid")]),
    ...(state.level === "ok" ? checkBacklog(db) : [finding("backlog", "skipped", "state.db cannot be read")]),
    ...checkMissed(db),
    checkLogin(),
    ...(state.level === "ok" ? [await checkLeftovers(db)] : []),
    checkTmux(),
  ];
}

function checkSettings(): { server: string | null; verdict: Finding } {
  try {
    const settings = loadSettings();
    const server = chooseServer(settings, process.env);
    checkLease(process.env);
    // As a hook would, so that the token that is tried is the one that delivery will use.
    rememberToken(server, process.env);
    return { server, verdict: checkRecording(settings) };
  } catch (error) {
    return {
      server: null,
      verdict: finding("settings", "problem", messageOf(error), "No new session is recorded until then."),
    };
  }
}

function checkRecording(settings: Settings): Finding {
  if (!settings.enabled)
    return finding("settings", "warning", "recording is paused", "Run `lastword config set enabled true`.");
  if (process.env.LASTWORD_SKIP === "1") {
    return finding("settings", "warning", "agents started from here are not recorded", "Unset LASTWORD_SKIP.");
  }
  return finding("settings", "ok", whyUnrecorded(settings, ".") ? "valid; this folder is excluded" : "valid");
}

function checkTmux(): Finding {
  const version = spawnSync("tmux", ["-V"], { encoding: "utf8", timeout: 3000 }).stdout?.trim();
  const remedy = `Install tmux ${OLDEST_TMUX} or later to use \`lastword run\`. Recording works without it.`;
  if (!version) return finding("tmux", "skipped", "not found", remedy);
  const [, major, minor] = /(\d+)\.(\d+)/.exec(version) ?? [];
  const isTooOld = Number(major) + Math.min(Number(minor), 9) / 10 < OLDEST_TMUX;
  return isTooOld ? finding("tmux", "warning", `${version} is too old`, remedy) : finding("tmux", "ok", version);
}
