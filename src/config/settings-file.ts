import { readFileSync, realpathSync, statSync } from "node:fs";
import { attempt, errorCode, Failure, messageOf } from "../base/errors.ts";
import { writeAtomically } from "../base/files.ts";
import { ensureFolder, homePath } from "../base/home.ts";
import { checkSetting, SETTING_NAMES, SETTINGS, type SettingName, type Settings, settingName } from "./settings.ts";

const FORMAT_VERSION = 1;
const MAX_BYTES = 1024 * 1024;

export function settingsPath(): string {
  return homePath("config.json");
}

/** Every setting, with its default where config.json is silent. */
export function loadSettings(): Settings {
  return withDefaults(checked(readEntries()));
}

/** Whatever is valid in a file that is not, so that one typo does not lift an exclusion. */
export function salvageSettings(): Settings {
  return withDefaults(attempt(readEntries, []).flatMap((entry) => attempt(() => checked([entry]), [])));
}

function withDefaults(entries: [SettingName, unknown][]): Settings {
  return Object.fromEntries([...SETTING_NAMES.map((name) => [name, SETTINGS[name].fallback]), ...entries]) as Settings;
}

/** Sets one setting, or removes it if `value` is undefined. Its old value need not be valid, so this can repair it. */
export function saveSetting(name: SettingName, value: unknown): void {
  const entries = checked(readEntries().filter(([key]) => key.toLowerCase() !== name.toLowerCase()));
  if (value !== undefined) entries.push([name, checkSetting(name, value)]);
  const file: Record<string, unknown> = { version: FORMAT_VERSION };
  for (const [key, entry] of entries) {
    const [group = key, member] = key.split(".");
    file[group] = member ? { ...(file[group] as object | undefined), [member]: entry } : entry;
  }
  ensureFolder();
  const path = settingsPath();
  const target = statSync(path, { throwIfNoEntry: false }) ? realpathSync(path) : path;
  writeAtomically(target, `${JSON.stringify(file, null, 2)}\n`);
}

function checked(entries: [string, unknown][]): [SettingName, unknown][] {
  try {
    return entries.map(([key, value]) => [settingName(key), checkSetting(settingName(key), value)]);
  } catch (error) {
    throw new Failure(`${settingsPath()}: ${messageOf(error)} Correct the file.`);
  }
}

/** The file's settings as dotted names, whether it nests them or spells them out. */
function readEntries(): [string, unknown][] {
  const file = readJson();
  if (!isGroup(file)) throw new Failure(`${settingsPath()} must hold a JSON object. Correct the file.`);
  const { version = FORMAT_VERSION, ...groups } = file;
  if (version !== FORMAT_VERSION) {
    throw new Failure(
      `${settingsPath()} has format ${JSON.stringify(version)}, but this lastword knows format ${FORMAT_VERSION}. ` +
        "It was left untouched. Upgrade lastword.",
    );
  }
  return Object.entries(groups).flatMap(([key, value]): [string, unknown][] =>
    isGroup(value) ? Object.entries(value).map(([member, entry]) => [`${key}.${member}`, entry]) : [[key, value]],
  );
}

function readJson(): unknown {
  const path = settingsPath();
  let text = "";
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return {};
    if (!stats.isFile() || stats.size > MAX_BYTES) throw new Error("it is not a regular file of at most 1 MiB");
    const bytes = readFileSync(path);
    // Windows PowerShell saves text as UTF-16 with a byte order mark.
    text = new TextDecoder(bytes[0] === 0xff ? "utf-16le" : "utf-8", { fatal: true }).decode(bytes);
    return text.trim() === "" ? {} : JSON.parse(text);
  } catch (error) {
    if (errorCode(error) === "ERR_ENCODING_INVALID_ENCODED_DATA") {
      throw new Failure(`${path} is not UTF-8 text. Save it as UTF-8.`);
    }
    if (!(error instanceof SyntaxError)) throw new Failure(`Cannot read ${path}: ${messageOf(error)}.`);
    // The parser's own message may quote the file, token included, so only the place is passed on.
    const position = /position (\d+)/.exec(error.message)?.[1];
    const place = position ? ` at line ${text.slice(0, Number(position)).split("\n").length}` : "";
    throw new Failure(
      `${path} is not valid JSON${place}. Correct the file; comments and trailing commas are not JSON.`,
    );
  }
}

function isGroup(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
