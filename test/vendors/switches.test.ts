import { join } from "node:path";
import { expect } from "vitest";
import { findSwitch as claude } from "../../src/vendors/claude/switches.ts";
import { findSwitch as codex } from "../../src/vendors/codex/switches.ts";
import { findSwitch as gemini } from "../../src/vendors/gemini/switches.ts";
import { test } from "../support/test.ts";

const OFF = '{"disableAllHooks": true} // for now';
const CODEX = "home/.codex/config.toml";
const GEMINI = "home/.gemini/settings.json";

test.for<[typeof claude, Record<string, string>, string, RegExp | null]>([
  [claude, { "project/.claude/settings.json": OFF }, "", /disableAllHooks.*project\/.claude\/settings.json/],
  [claude, { "project/.claude/settings.local.json": OFF }, "", /settings.local.json/],
  [
    claude,
    { "home/.claude/settings.json": OFF, "project/.claude/settings.json": '{"disableAllHooks":false}' },
    "",
    null,
  ],
  [claude, { "etc/managed-settings.d/1.json": OFF }, '--settings {"disableAllHooks":false}', /1.json/],
  [claude, { "etc/managed-settings.json": '{"allowManagedHooksOnly":true}' }, "", /allowManagedHooksOnly.*etc/],
  [claude, { "home/.claude/settings.json": '{"allowManagedHooksOnly":true}' }, "", null],
  [claude, { "project/.claude/settings.json": "{ broken" }, "-- --bare", null],
  [claude, {}, "--bare", /--bare.*arguments/],
  [codex, { [CODEX]: "[features]\nhooks = false # why" }, "", /features.hooks = false.*config.toml/],
  [codex, { [CODEX]: 'a = [\n["]"]]\nfeatures = { x = true, "codex_hooks" = false }' }, "", /codex_hooks/],
  [
    codex,
    { [CODEX]: 'a = """\n[features]\nhooks = false"""\n[[b]]\nhooks = false\n# features.hooks = false' },
    "",
    null,
  ],
  [codex, { [CODEX]: "features.hooks = false" }, "--enable hooks", null],
  [codex, { "project/.codex/config.toml": "features.hooks = false" }, "", /project\/.codex/],
  [codex, { "etc/requirements.toml": "allow_managed_hooks_only = true" }, "", /requirements.toml/],
  [codex, {}, "--disable=hooks", /--disable hooks/],
  [gemini, { "project/.gemini/settings.json": '{"hooksConfig":{"enabled":false}}' }, "", /enabled.*project/],
  [gemini, { "etc/system-defaults.json": '{"hooksConfig":{"disabled":["ours"]}}' }, "", /disabled.*system-defaults/],
  [gemini, { [GEMINI]: '{"hooksConfig":{"disabled":["theirs"]}}' }, "", null],
  [gemini, { [GEMINI]: '{"tools":{"sandbox":"docker"}}' }, "", /tools.sandbox.*home/],
  [gemini, { [GEMINI]: '{"tools":{"sandbox":{"enabled":true}}}' }, "--sandbox=false", null],
  [gemini, {}, "-s", /--sandbox/],
  [gemini, {}, "GEMINI_SANDBOX=docker", /GEMINI_SANDBOX.*environment/],
  [gemini, {}, "GEMINI_SANDBOX=false -s", null],
])("case %#", ([findSwitch, files, commandLine, expected], { box }) => {
  for (const [path, text] of Object.entries(files)) box.write(join(box.root, path), text);
  const words = commandLine.split(" ");
  const variables = Object.fromEntries(words.filter((word) => /^[A-Z]/.test(word)).map((word) => word.split("=")));
  const env = { ...box.env, ...variables, GEMINI_CLI_SYSTEM_SETTINGS_PATH: join(box.root, "etc", "settings.json") };
  const found = findSwitch({ env, folder: box.project, args: words, hookCommand: "ours" }, join(box.root, "etc"));
  expect(found && `${found.setting} in ${found.source}`).toEqual(expected && expect.stringMatching(expected));
});
