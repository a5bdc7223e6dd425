import { isUtf8 } from "node:buffer";
import { realpathSync, statSync } from "node:fs";
import { getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { attempt, Failure, messageOf } from "../base/errors.ts";
import { readSmallFile, writeAtomically } from "../base/files.ts";
import { ensureFolder, homePath } from "../base/home.ts";
import { treeOf } from "../base/json-edit.ts";
import { decodeText } from "../base/text.ts";
import { checkSetting, SETTING_NAMES, SETTINGS, type SettingName, type Settings, settingName } from "./settings.ts";
import { SYNTAX, withSetting } from "./settings-edit.ts";

const FORMAT_VERSION = 1;
const MAX_BYTES = 1024 * 1024;

export function settingsPath(): string {
  return homePath("config.json");
}

let latest: { source: string; settings: Settings } | undefined;

/** Every setting, with its default where config.json is silent. The file is read each time, and checked when it has changed. */
export function loadSettings(): Settings {
  const source = readSource();
  if (latest?.source !== source) latest = { source, settings: withDefaults(checked(entriesOf(strictTree(source)))) };
  return latest.settings;
}

/** Whatever is valid in a file that is not, so that one typo does not lift an exclusion. */
export function salvageSettings(): Settings {
  const entries = attempt(() => entriesOf(lenientTree(decodeText(readSmallFile(settingsPath(), MAX_BYTES)))), []);
  return withDefaults(entries.flatMap((entry) => attempt(() => checked([entry]), [])));
}

function withDefaults(entries: [SettingName, unknown][]): Settings {
  return Object.fromEntries([...SETTING_NAMES.map((name) => [name, SETTINGS[name].fallback]), ...entries]) as Settings;
}

/** Sets one setting, or removes it if `value` is undefined. Its old value need not be valid, so this can repair it. */
export function saveSetting(name: SettingName, value: unknown): void {
  const before = readSource();
  const tree = strictTree(before);
  checked(entriesOf(tree).filter(([key]) => key.toLowerCase() !== name.toLowerCase()));
  const source = withSetting(tree ? before : `${before.trimEnd()}\n{}\n`.trimStart(), "version", FORMAT_VERSION);
  const after = withSetting(source, name, value === undefined ? undefined : checkSetting(name, value));
  ensureFolder();
  const path = settingsPath();
  writeAtomically(statSync(path, { throwIfNoEntry: false }) ? realpathSync(path) : path, after);
}

function checked(entries: [string, unknown][]): [SettingName, unknown][] {
  try {
    return entries.map(([key, value]) => [settingName(key), checkSetting(settingName(key), value)]);
  } catch (error) {
    throw new Failure(`${settingsPath()}: ${messageOf(error)} Correct the file.`);
  }
}

/** The file's settings as dotted names, whether it nests them or spells them out. */
function entriesOf(tree: Node | undefined): [string, unknown][] {
  const file: unknown = tree ? getNodeValue(tree) : {};
  if (!isGroup(file)) throw new Failure(`${settingsPath()} must hold a JSON object. Correct the file.`);
  const { version = FORMAT_VERSION, ...groups } = file;
  if (typeof version !== "number") throw new Failure(`${settingsPath()}: version must be a number. Correct the file.`);
  if (version !== FORMAT_VERSION) {
    throw new Failure(
      `${settingsPath()} has format ${version}, but this lastword knows format ${FORMAT_VERSION}. ` +
        "It was left untouched. Upgrade lastword.",
    );
  }
  return Object.entries(groups).flatMap(([key, value]): [string, unknown][] =>
    isGroup(value) ? Object.entries(value).map(([member, entry]) => [`${key}.${member}`, entry]) : [[key, value]],
  );
}

function strictTree(source: string): Node | undefined {
  try {
    return source.trim() === "" ? undefined : treeOf(source, SYNTAX);
  } catch (error) {
    throw new Failure(`${settingsPath()}: ${messageOf(error)}. Correct the file.`);
  }
}

/** Leaves out a string that has no end: half a folder's name could exclude far more, and exclusion is for good. */
function lenientTree(source: string): Node | undefined {
  const errors: ParseError[] = [];
  const tree = parseTree(source, errors, SYNTAX);
  const cut = errors.find(({ error }) => printParseErrorCode(error) === "UnexpectedEndOfString");
  return cut ? lenientTree(source.slice(0, cut.offset) + source.slice(cut.offset + cut.length)) : tree;
}

function readSource(): string {
  const path = settingsPath();
  try {
    if (!statSync(path, { throwIfNoEntry: false })) return "";
    const bytes = readSmallFile(path, MAX_BYTES);
    const source = decodeText(bytes);
    // An excluded folder whose name has lost a letter would exclude nothing.
    if (source.includes("\ufffd") && !isUtf8(bytes)) throw new Error("it is not UTF-8 text. Save it as UTF-8");
    return source;
  } catch (error) {
    throw new Failure(`Cannot read ${path}: ${messageOf(error)}.`);
  }
}

function isGroup(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
