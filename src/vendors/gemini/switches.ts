import { dirname, join } from "node:path";
import { fields, list } from "../../base/loose.ts";
import { PLATFORM } from "../../base/platform.ts";
import { hasFlag } from "../ancestry.ts";
import {
  ARGUMENTS,
  decidedBy,
  ENVIRONMENT,
  jsonLayer,
  type Layer,
  optionValues,
  type Start,
  type Switch,
} from "../switch.ts";
import { configFolder } from "./sessions.ts";

const SYSTEM_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/GeminiCli",
  win32: "C:\\ProgramData\\gemini-cli",
};

export function findSwitch(start: Start): Switch | null {
  const layers = layersOf(start);
  const { value, source } = decidedBy(layers, (settings) => fields(settings.hooksConfig).enabled);
  if (value === false) return { setting: '"hooksConfig": {"enabled": false}', source };
  // These lists add up, and a hook without a name goes by its command.
  const listing = layers.find(({ settings }) =>
    list(fields(settings.hooksConfig).disabled).includes(start.hookCommand),
  );
  if (listing) return { setting: `lastword's command in "hooksConfig.disabled"`, source: listing.source };
  return findSandbox(start, layers);
}

function layersOf({ env, folder }: Start): Layer[] {
  const system =
    env.GEMINI_CLI_SYSTEM_SETTINGS_PATH || join(SYSTEM_FOLDERS[PLATFORM] ?? "/etc/gemini-cli", "settings.json");
  return [
    env.GEMINI_CLI_SYSTEM_DEFAULTS_PATH || join(dirname(system), "system-defaults.json"),
    join(configFolder(env), "settings.json"),
    join(folder, ".gemini", "settings.json"),
    system,
  ].map((path) => jsonLayer(path));
}

/** The whole agent moves into its sandbox, where a hook cannot write to lastword's home. */
function findSandbox({ env, args }: Start, layers: Layer[]): Switch | null {
  const isOn = (value: unknown): boolean => !!value && value !== "0" && value !== "false";
  // It is set inside a sandbox, and then no other is started.
  if (env.SANDBOX) return null;
  const variable = env.GEMINI_SANDBOX?.trim().toLowerCase();
  if (variable) return isOn(variable) ? { setting: "GEMINI_SANDBOX", source: ENVIRONMENT } : null;
  const flag = optionValues(args, "--sandbox", "-s").at(-1);
  if (flag === "false" || hasFlag(args, "--no-sandbox")) return null;
  if (flag !== undefined) return { setting: "--sandbox", source: ARGUMENTS };
  const { value, source } = decidedBy(layers, (settings) => {
    const { sandbox } = fields(settings.tools);
    return typeof sandbox === "object" ? fields(sandbox).enabled : sandbox;
  });
  return isOn(value) ? { setting: '"tools.sandbox"', source } : null;
}
