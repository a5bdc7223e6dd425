import { mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { Failure, messageOf } from "./errors.ts";
import { PLATFORM } from "./platform.ts";

/** The folder that holds all of lastword's state. */
export function homeFolder(env: NodeJS.ProcessEnv = process.env): string {
  if (env.LASTWORD_HOME) return resolve(env.LASTWORD_HOME);
  if (PLATFORM === "darwin") return join(homedir(), "Library", "Application Support", "lastword");
  if (PLATFORM === "win32") return join(env.LOCALAPPDATA ?? join(homedir(), "AppData", "Local"), "lastword");
  const stateHome = env.XDG_STATE_HOME;
  return join(stateHome && isAbsolute(stateHome) ? stateHome : join(homedir(), ".local", "state"), "lastword");
}

export function homePath(...parts: string[]): string {
  return join(homeFolder(), ...parts);
}

/** Creates the home, or a folder inside it, for this user alone, and returns its path. */
export function ensureFolder(...parts: string[]): string {
  const folder = homePath(...parts);
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw new Failure(`Cannot create ${folder}: ${messageOf(error)}. Set LASTWORD_HOME to a folder you can write to.`);
  }
  return folder;
}
