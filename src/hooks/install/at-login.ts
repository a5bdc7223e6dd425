// Recovery at login. It is enabled by files alone, so no service manager need be running or reachable now.

import { existsSync, lstatSync, mkdirSync, rmdirSync, rmSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import { attempt, Failure, messageOf } from "../../base/errors.ts";
import { readSmallFile, writeAtomically } from "../../base/files.ts";
import { homePath } from "../../base/home.ts";
import { PLATFORM } from "../../base/platform.ts";
import { startScript, writeScript } from "./launcher.ts";
import { LAUNCHD_LABEL, LOGIN_MARK, launchdAgent, systemdUnit } from "./login-formats.ts";

const UNIT = "lastword-recover.service";
const MAX_BYTES = 1024 * 1024;
/** A service manager has none of what a shell's profile sets, and delivery may depend on these. */
const KEPT_VARIABLES = /^(PATH|NODE_EXTRA_CA_CERTS|(HTTPS?|ALL|NO)_PROXY)$/i;

export interface LoginItem {
  path: string;
  content: string;
  /** What `systemctl --user enable` would make. */
  link: string | null;
}

/** `stale` was changed since, or is another home's. `foreign` is somebody else's file. */
export type LoginStatus = "absent" | "foreign" | "stale" | "disabled" | "installed";

export const loginLauncherPath = (): string => homePath("bin", "lastword-login");

export function loginItem(): LoginItem {
  // systemd refuses a program with a quote or a backslash in its path, but not such an argument.
  const command = ["/bin/sh", loginLauncherPath(), "recover", "--wait"];
  if (PLATFORM === "darwin") {
    const path = join(homedir(), "Library", "LaunchAgents", `${LAUNCHD_LABEL}.plist`);
    return { path, content: launchdAgent(command), link: null };
  }
  const { XDG_CONFIG_HOME: config = "" } = process.env;
  const folder = join(isAbsolute(config) ? config : join(homedir(), ".config"), "systemd", "user");
  return { path: join(folder, UNIT), content: systemdUnit(command), link: join(folder, "default.target.wants", UNIT) };
}

export function loginStatus({ path, content, link }: LoginItem = loginItem()): LoginStatus {
  if (!attempt(() => lstatSync(path), null)) return "absent";
  const found = attempt(() => readSmallFile(path, MAX_BYTES).toString(), "");
  if (found !== content) return found.includes(LOGIN_MARK) ? "stale" : "foreign";
  return link === null || existsSync(link) ? "installed" : "disabled";
}

/** False if it was installed already. */
export function installAtLogin(isDryRun: boolean): boolean {
  if (PLATFORM === "win32") throw new Failure("Windows has neither systemd nor launchd. Use lastword inside WSL.");
  const item = loginItem();
  const { path, content, link } = item;
  const status = loginStatus(item);
  if (status === "foreign")
    throw new Failure(`${path} is masked, or is not lastword's. Move it away, and run the command again.`);
  if (isDryRun) return status !== "installed";
  writeLoginLauncher();
  if (status === "installed") return false;
  changing(path, () => {
    mkdirSync(dirname(link ?? path), { recursive: true });
    writeAtomically(path, content, 0o644);
    if (link === null) return;
    rmSync(link, { force: true });
    symlinkSync(path, link);
  });
  return true;
}

/** False if there was nothing of ours. */
export function uninstallAtLogin(isDryRun: boolean): boolean {
  const item = loginItem();
  const { path, link } = item;
  const status = loginStatus(item);
  const hasLink = link !== null && attempt(() => lstatSync(link).isSymbolicLink(), false);
  if (status === "foreign" || (status === "absent" && !hasLink)) return false;
  if (isDryRun) return true;
  changing(path, () => {
    for (const file of [link, path, loginLauncherPath()]) if (file) rmSync(file, { force: true });
  });
  // A folder that holds anything else refuses, and stays.
  for (const folder of link ? [dirname(link), dirname(path), dirname(dirname(path))] : [])
    attempt(() => rmdirSync(folder), undefined);
  return true;
}

export function writeLoginLauncher(): void {
  const kept = Object.entries(process.env).filter(([name]) => KEPT_VARIABLES.test(name));
  const script = startScript({
    purpose: "Recovery at login starts",
    variables: Object.fromEntries(kept),
    args: '"$@"',
    otherwise: "echo 'lastword or its Node has gone. Install it, and run: lastword install' >&2\nexit 1",
  });
  writeScript(loginLauncherPath(), script);
}

function changing(path: string, change: () => void): void {
  try {
    change();
  } catch (error) {
    throw new Failure(`Cannot change ${path}: ${messageOf(error)}. Correct that, and run the command again.`);
  }
}
