import { accessSync, constants, readFileSync } from "node:fs";
import { join } from "node:path";
import { attempt, Failure, messageOf } from "../../base/errors.ts";
import { writeAtomically } from "../../base/files.ts";
import { ensureFolder, homeFolder } from "../../base/home.ts";
import { entryScript } from "../../process/spawn.ts";
import type { Vendor } from "../../vendors/vendor.ts";
import { shortcutScript } from "./shortcut.ts";

export interface HookGroup {
  hooks: { type: "command"; command: string; timeout?: number }[];
}

/** What the launcher runs while it exists. */
export interface Pins {
  node: string;
  entry: string;
}

export function launcherPath(env: NodeJS.ProcessEnv = process.env): string {
  return join(homeFolder(env), "bin", "lastword-hook");
}

/**
 * Names neither Node nor the package, because Codex withdraws its trust from a command that changes.
 * Its tail keeps the agent undisturbed even if Node cannot start or the launcher has been deleted.
 */
export function hookCommand(vendor: Vendor, env: NodeJS.ProcessEnv = process.env): string {
  return `${quoted(launcherPath(env))} --vendor ${vendor.name} 2>/dev/null || true`;
}

/** Whether a hook command is one that `install` wrote, for any home. */
export function isHookCommand(command: unknown): boolean {
  return typeof command === "string" && /[\\/]lastword-hook'? --vendor \w+( 2>\/dev\/null \|\| true)?$/.test(command);
}

/** The `hooks` member of an agent's settings. */
export function hooksFor(vendor: Vendor, command: string): Record<string, HookGroup[]> {
  const { events, timeout } = vendor.hookSetup;
  return Object.fromEntries(events.map((event) => [event, [{ hooks: [{ type: "command", command, timeout }] }]]));
}

/** Points the launcher at this Node and this lastword, and returns the vendor's hook command. */
export function writeLauncher(vendor: Vendor): string {
  const script = startScript({
    purpose: "Agents' hooks start",
    first: 'exec >/dev/null 2>&1\n[ "$LASTWORD_SKIP" = 1 ] && exit 0\n',
    // Each spares a hook a millisecond of setting up what it never uses.
    nodeFlags: ["--v8-pool-size=1", "--no-warnings"],
    args: 'hook "$@"',
    shortcut: shortcutScript,
    otherwise: "exit 0",
  });
  writeScript(launcherPath(), script);
  return hookCommand(vendor);
}

export function writeScript(path: string, script: string): void {
  if (runnableScript(path) !== script) {
    ensureFolder("bin");
    try {
      writeAtomically(path, script, 0o700);
    } catch (error) {
      throw new Failure(`Cannot write ${path}: ${messageOf(error)}. Set LASTWORD_HOME to a folder you can write to.`);
    }
  }
}

/** Null if the launcher is missing, cannot be run or is not ours. */
export function readPins(path: string = launcherPath()): Pins | null {
  const pins = /^# pins: (.*)$/m.exec(runnableScript(path))?.[1];
  return attempt(() => JSON.parse(pins ?? "null") as Pins | null, null);
}

interface ScriptParts {
  purpose: string;
  first?: string;
  variables?: NodeJS.ProcessEnv;
  nodeFlags?: string[];
  args: string;
  /** Goes ahead of the pinned lastword, and is given the command that starts that. */
  shortcut?(start: string): string;
  /** For when no lastword can be found. */
  otherwise: string;
}

/** Starts this Node and this lastword, or else those on PATH. Every hook runs it, so finding them takes only the shell's built-in commands. */
export function startScript({
  purpose,
  first = "",
  variables,
  nodeFlags = [],
  args,
  shortcut,
  otherwise,
}: ScriptParts): string {
  const pins: Pins = { node: process.execPath, entry: entryScript() };
  const exports = Object.entries({ ...variables, LASTWORD_HOME: homeFolder() });
  const start = ['"$lastword_node"', ...nodeFlags, '"$lastword_entry"', args].join(" ");
  return `#!/bin/sh
# ${purpose} lastword through this file. \`lastword install\` rewrites it.
# pins: ${JSON.stringify(pins)}
${first}${exports.map(([name, value]) => `export ${name}=${quoted(value ?? "")}`).join("\n")}
lastword_node=${quoted(pins.node)}
lastword_entry=${quoted(pins.entry)}
[ -x "$lastword_node" ] || lastword_node=node
if ! { [ -f "$lastword_entry" ] && command -v "$lastword_node"; } >/dev/null; then
  command -v lastword >/dev/null && exec lastword ${args}
  ${otherwise}
fi
${shortcut?.(start) ?? ""}exec ${start}
`;
}

function runnableScript(path: string): string {
  return attempt(() => {
    accessSync(path, constants.X_OK);
    return readFileSync(path, "utf8");
  }, "");
}

/** `$` is set apart too, because Gemini expands `$NAME` in its settings, whatever the quotes around it. */
function quoted(word: string): string {
  return /^[\w/.,:+@-]+$/.test(word) ? word : `'${word.replace(/['$]/g, "'\\$&'")}'`;
}
