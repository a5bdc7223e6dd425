import { join, resolve } from "node:path";
import { namesIn } from "../../base/files.ts";
import { list } from "../../base/loose.ts";
import { PLATFORM } from "../../base/platform.ts";
import { hasFlag } from "../ancestry.ts";
import {
  ARGUMENTS,
  decidedBy,
  ENVIRONMENT,
  jsonLayer,
  type Layer,
  optionValues,
  projectFolders,
  type Start,
  type Switch,
} from "../switch.ts";
import { configFolder } from "./sessions.ts";

const MANAGED_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/ClaudeCode",
  win32: "C:\\Program Files\\ClaudeCode",
};

export function findSwitch(
  { env, folder, args }: Start,
  managedFolder: string = MANAGED_FOLDERS[PLATFORM] ?? "/etc/claude-code",
): Switch | null {
  const flag = ["--bare", "--safe-mode"].find((name) => hasFlag(args, name));
  if (flag) return { setting: flag, source: ARGUMENTS };
  const variable = ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"].find((name) =>
    /^(1|true|yes|on)$/i.test(env[name] ?? ""),
  );
  if (variable) return { setting: variable, source: ENVIRONMENT };

  const managed = managedLayers(managedFolder);
  const only = decidedBy(managed, (settings) => settings.allowManagedHooksOnly);
  if (only.value === true) return { setting: '"allowManagedHooksOnly": true', source: only.source };
  const strict = decidedBy(managed, (settings) => settings.strictPluginOnlyCustomization);
  if (strict.value === true || list(strict.value).includes("hooks"))
    return { setting: '"strictPluginOnlyCustomization"', source: strict.source };

  const given = optionValues(args, "--settings")
    .slice(-1)
    .map((text) => (text.trimStart().startsWith("{") ? jsonLayer(ARGUMENTS, text) : jsonLayer(resolve(folder, text))));
  const own = [
    join(configFolder(env), "settings.json"),
    join(folder, ".claude", "settings.json"),
    // Only the local settings are also read from the repository's root.
    ...[folder, projectFolders(folder)[0] ?? folder].map((each) => join(each, ".claude", "settings.local.json")),
  ].map((path) => jsonLayer(path));
  const { value, source } = decidedBy([...own, ...given, ...managed], (settings) => settings.disableAllHooks);
  return value === true ? { setting: '"disableAllHooks": true', source } : null;
}

function managedLayers(folder: string): Layer[] {
  const parts = namesIn(join(folder, "managed-settings.d")).filter((name) => /^[^.].*\.json$/.test(name));
  const names = ["managed-settings.json", ...parts.sort().map((name) => join("managed-settings.d", name))];
  return names.map((name) => jsonLayer(join(folder, name)));
}
