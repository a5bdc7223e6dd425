import { Failure } from "../../base/errors.ts";
import { writeAtomically } from "../../base/files.ts";
import { ensureFolder, homePath } from "../../base/home.ts";
import { fields, list, text } from "../../base/loose.ts";
import { readJsonIfAny } from "../../base/text.ts";
import type { Blanks } from "./hook-edits.ts";

/** What `uninstall` cannot tell from a settings file itself about how it was. It holds none of the user's settings. */
export interface Origin {
  createdFile: boolean;
  /** Innermost first. */
  createdFolders: string[];
  /** What was appended to a file that held no JSON value, to give it one. */
  addedRoot: string;
  blanks: Blanks;
}

const FORMAT_VERSION = 1;
const FILE_NAME = "installs.json";

/** Without a record, hooks are still removed, and only an empty `{}` may be left behind. */
export function originOf(settingsPath: string): Origin {
  const origin = fields(readOrigins()[settingsPath]);
  const blanks = Object.entries(fields(origin.blanks)).filter(([, blank]) => /^(\[\s*\]|\{\s*\})$/.test(text(blank)));
  return {
    createdFile: origin.createdFile === true,
    createdFolders: list(origin.createdFolders).map(text),
    addedRoot: text(origin.addedRoot),
    blanks: Object.fromEntries(blanks) as Blanks,
  };
}

/** Undefined forgets the file. */
export function saveOrigin(settingsPath: string, origin: Origin | undefined): void {
  const origins = readOrigins();
  if (!origin && !origins[settingsPath]) return;
  ensureFolder();
  const files = { ...origins, [settingsPath]: origin };
  writeAtomically(homePath(FILE_NAME), `${JSON.stringify({ version: FORMAT_VERSION, files }, null, 2)}\n`);
}

function readOrigins(): Readonly<Record<string, unknown>> {
  const { version = FORMAT_VERSION, files } = fields(readJsonIfAny(homePath(FILE_NAME)));
  if (version === FORMAT_VERSION) return fields(files);
  throw new Failure(`${homePath(FILE_NAME)} is from a newer lastword, so nothing was changed. Upgrade lastword.`);
}
