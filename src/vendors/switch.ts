// An agent can be told to run no hooks, in layers of settings of which a later one overrules an earlier.

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "jsonc-parser";
import { attempt } from "../base/errors.ts";
import { readSmallFile } from "../base/files.ts";
import { type Fields, fields } from "../base/loose.ts";
import { decodeText } from "../base/text.ts";

/** What keeps an agent's hooks from reaching lastword. */
export interface Switch {
  /** As the user would write it. */
  setting: string;
  /** A file, `ARGUMENTS` or `ENVIRONMENT`. */
  source: string;
}

/** How an agent is, or would be, started. */
export interface Start {
  env: NodeJS.ProcessEnv;
  folder: string;
  args: string[];
  hookCommand: string;
}

export type FindSwitch = (start: Start) => Switch | null;

export interface Layer {
  source: string;
  settings: Fields;
}

export const ARGUMENTS = "the agent's arguments";
export const ENVIRONMENT = "the environment";

const MAX_BYTES = 4 * 1024 * 1024;

/** Empty if it cannot be read: the agent has its own words for that. */
export function settingsText(path: string): string {
  return attempt(() => decodeText(readSmallFile(path, MAX_BYTES)), "");
}

export function jsonLayer(source: string, text: string = settingsText(source)): Layer {
  return { source, settings: fields(attempt(() => parse(text), null)) };
}

/** The last layer that gives a value. */
export function decidedBy(layers: Layer[], read: (settings: Fields) => unknown): { source: string; value: unknown } {
  const given = layers.map(({ source, settings }) => ({ source, value: read(settings) }));
  return given.findLast(({ value }) => value !== undefined) ?? { source: "", value: undefined };
}

/** What follows each use of an option, as `--name value` or `--name=value`. */
export function optionValues(args: string[], ...names: string[]): string[] {
  const options = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  return options.flatMap((word, at) => {
    const [name = ""] = word.split("=", 1);
    return names.includes(name) ? [word === name ? (options[at + 1] ?? "") : word.slice(name.length + 1)] : [];
  });
}

/** From the repository's root down to the folder. Outside a repository, the folder alone. */
export function projectFolders(folder: string): string[] {
  const folders: string[] = [];
  for (let each = folder; each !== folders[0]; each = dirname(each)) {
    folders.unshift(each);
    if (existsSync(join(each, ".git"))) return folders;
  }
  return [folder];
}
