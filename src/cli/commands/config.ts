import { SETTING_NAMES, SETTINGS, type SettingName, type Settings, settingName } from "../../config/settings.ts";
import { loadSettings, saveSetting, settingsPath } from "../../config/settings-file.ts";
import { parseSetting, spellSetting } from "../../config/settings-text.ts";
import type { Main } from "../catalog.ts";
import { command, mainOf } from "../command.ts";
import { printableLine, printJson, printLines, say } from "../terminal.ts";

const OVERRIDES: Partial<Record<SettingName, string>> = {
  "server.url": "LASTWORD_URL",
  "server.token": "LASTWORD_TOKEN",
};
const NAME_WIDTH = Math.max(...SETTING_NAMES.map((name) => name.length)) + 2;

const config = command("config").addHelpText("after", () => {
  const rows = SETTING_NAMES.map((name) => `  ${name.padEnd(NAME_WIDTH)}${SETTINGS[name].expects}`);
  return ["", `Settings, kept in ${printableLine(settingsPath())}:`, ...rows].join("\n");
});

config
  .command("list")
  .description("Print every setting. The token is hidden")
  .option("--json", "print one JSON object")
  .action(({ json }: { json?: boolean }) => {
    const settings = withTokenHidden(loadSettings());
    if (json) printJson(settings);
    else
      printLines(SETTING_NAMES.map((name) => name.padEnd(NAME_WIDTH) + (spellSetting(settings[name]) || "(not set)")));
    SETTING_NAMES.forEach(noteOverride);
  });

config
  .command("get <name>")
  .description("Print one setting, or an empty line if it is not set")
  .option("--json", "print it as JSON")
  .action((text: string, { json }: { json?: boolean }) => {
    const name = settingName(text);
    const value = loadSettings()[name];
    if (json) printJson(value);
    else printLines([spellSetting(value)]);
    noteOverride(name);
  });

config
  .command("set <name> <value...>")
  .description("Change one setting. `exclude` takes folders, or a JSON list of them")
  // A token may begin with a dash.
  .allowUnknownOption()
  .action((text: string, words: string[]) => {
    const name = settingName(text);
    const before = name === "exclude" ? excludedNow() : [];
    saveSetting(name, parseSetting(name, words));
    const dropped = before.filter((folder) => !excludedNow().includes(folder));
    confirm(name);
    if (dropped.length > 0) say(`No longer excluded: ${dropped.join(", ")}. To keep a folder, name it too.`);
  });

config
  .command("unset <name>")
  .description("Put one setting back to its default")
  .action((text: string) => {
    saveSetting(settingName(text), undefined);
    confirm(settingName(text));
  });

function withTokenHidden(settings: Settings): Settings {
  return { ...settings, "server.token": settings["server.token"] && "(hidden)" };
}

function excludedNow(): string[] {
  try {
    return loadSettings().exclude;
  } catch {
    // `set` may be about to repair the file.
    return [];
  }
}

function confirm(name: SettingName): void {
  say(`${name} is now ${spellSetting(withTokenHidden(loadSettings())[name]) || "not set"}`);
  noteOverride(name);
}

function noteOverride(name: SettingName): void {
  const variable = OVERRIDES[name];
  if (variable && process.env[variable]) say(`${variable} is set, and overrides ${name}.`);
}

export const main: Main = mainOf(config);
