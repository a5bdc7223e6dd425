import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { Failure } from "../../base/errors.ts";
import { homeFolder } from "../../base/home.ts";
import { BUILTIN, chooseServer, type Settings } from "../../config/settings.ts";
import { loadSettings } from "../../config/settings-file.ts";
import { installHooks } from "../../hooks/install/install.ts";
import { hookCommand } from "../../hooks/install/launcher.ts";
import { hookStatus, hooksPath, isOnMachine } from "../../hooks/install/status.ts";
import { entryScript } from "../../process/spawn.ts";
import { VENDORS } from "../../vendors/index.ts";
import type { Vendor } from "../../vendors/vendor.ts";
import type { Main } from "../catalog.ts";
import { mainOf } from "../command.ts";
import { reportEach, type SetupOptions, setupCommand } from "../hook-setup.ts";
import { print } from "../terminal.ts";

export const main: Main = mainOf(
  setupCommand("install").action(({ vendor: named, dryRun = false }: SetupOptions) => {
    const settings = loadSettings();
    const server = chooseServer(settings, process.env);
    const installed = reportEach(named ?? agentsOnMachine(), (vendor) => {
      const path = hooksPath(vendor, process.env);
      if (!installHooks(vendor, dryRun)) return `hooks are already in ${path}`;
      if (!dryRun) return `added hooks to ${path}`;
      const events = vendor.hookSetup.events.join(", ");
      return `would add hooks to ${path}\n  events:  ${events}\n  command: ${hookCommand(vendor)}`;
    });
    if (installed.length === 0) return;
    const closing = dryRun
      ? "This was a dry run: nothing was changed."
      : "Agents that are running now may need a restart. `lastword doctor` checks the setup.";
    print(
      ["", ...disclosure(settings, server), "", ...installed.flatMap(stepsLeft), ...cloneWarning(), closing].join("\n"),
    );
  }),
);

function agentsOnMachine(): Vendor[] {
  const found = Object.values(VENDORS).filter((vendor) => isOnMachine(vendor, process.env));
  if (found.length > 0) return found;
  throw new Failure(
    `Found no agent: none of ${Object.keys(VENDORS).join(", ")} is on PATH or has a settings folder. ` +
      "Install one, or name it with --vendor.",
  );
}

function disclosure(settings: Settings, server: string): string[] {
  const summaries = {
    extract: "Written without a model. To opt in to model summaries: lastword config set summary.mode agent",
    agent: `Written by each session's own agent (summary.mode agent), at most ${settings["summary.dailyLimit"]} a day.`,
    off: "Off. To opt in to model summaries: lastword config set summary.mode agent",
  };
  return [
    "Recorded:   Each session's whole transcript (prompts, replies, tool calls and their output), its folder and its",
    "            git repository and author. Recognised secrets are masked first.",
    "            To leave a folder out: lastword config set exclude FOLDER",
    server === BUILTIN
      ? `Sent to:    The built-in server on this machine, which keeps it in ${homeFolder()}`
      : `Sent to:    ${server}${process.env.LASTWORD_URL ? ", for agents started with this LASTWORD_URL" : ""}`,
    `Summaries:  ${summaries[settings["summary.mode"]]}`,
    ...(settings.enabled ? [] : ["Paused:     Nothing is recorded until you run: lastword config set enabled true"]),
  ];
}

function stepsLeft(vendor: Vendor): string[] {
  const status = hookStatus(vendor, process.env);
  if (status.kind === "disabled") return [`${vendor.displayName} runs no hooks until you remove ${status.setting}.`];
  return vendor.hookSetup.trustStep ? [vendor.hookSetup.trustStep] : [];
}

/** A plain `npm install --global .` only links to the clone, and hooks are silent when their lastword has gone. */
function cloneWarning(): string[] {
  const root = dirname(dirname(entryScript()));
  if (!existsSync(join(root, "src"))) return [];
  return [
    `Hooks run lastword from the clone in ${root}, and record nothing once that is moved or deleted.`,
    "For a copy that stays, run `npm install --global --install-links .` there, then `lastword install` again.",
  ];
}
