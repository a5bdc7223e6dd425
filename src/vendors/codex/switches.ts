import { join } from "node:path";
import {
  ARGUMENTS,
  decidedBy,
  type Layer,
  optionValues,
  projectFolders,
  type Start,
  type Switch,
  settingsText,
} from "../switch.ts";
import { configFolder } from "./rollouts.ts";
import { tomlValues } from "./toml-values.ts";

/** The second is the feature's old name, which still works. */
const FEATURES = ["hooks", "codex_hooks"];

const tomlLayer = (source: string, text: string = settingsText(source)): Layer => ({
  source,
  settings: tomlValues(text),
});

export function findSwitch({ env, folder, args }: Start, systemFolder: string = "/etc/codex"): Switch | null {
  const required = tomlLayer(join(systemFolder, "requirements.toml"));
  if (required.settings.allow_managed_hooks_only === "true")
    return { setting: "allow_managed_hooks_only = true", source: required.source };
  const toggles = (option: string, value: boolean): string[] =>
    optionValues(args, option).map((name) => `features.${name}=${value}`);
  const given = [...optionValues(args, "-c", "--config"), ...toggles("--enable", true), ...toggles("--disable", false)];
  const files = [
    join(systemFolder, "config.toml"),
    join(configFolder(env), "config.toml"),
    ...optionValues(args, "-p", "--profile").map((name) => join(configFolder(env), `${name}.config.toml`)),
    ...projectFolders(folder).map((each) => join(each, ".codex", "config.toml")),
  ];
  const layers = [
    ...files.map((path) => tomlLayer(path)),
    ...given.map((text) => tomlLayer(ARGUMENTS, text)),
    tomlLayer(join(systemFolder, "managed_config.toml")),
    required,
  ];
  const { value, source } = decidedBy(layers, (settings) => {
    const name = FEATURES.find((each) => settings[`features.${each}`] !== undefined);
    return name && (settings[`features.${name}`] === "false" ? name : null);
  });
  if (!value) return null;
  const isFlag = source === ARGUMENTS && optionValues(args, "--disable").includes(String(value));
  return { setting: isFlag ? `--disable ${value}` : `features.${value} = false`, source };
}
