#!/usr/bin/env node
import { errorCode, exitCodeOf } from "../base/errors.ts";
import { linesOf } from "../base/lines.ts";
import { COMMANDS, INTERNAL_COMMANDS } from "./catalog.ts";
import { loadCommand } from "./load.ts";
import { printableLine } from "./terminal.ts";

async function dispatch(args: string[]): Promise<void> {
  const [name = "", ...rest] = args;
  const isCommand = Object.hasOwn(COMMANDS, name) || INTERNAL_COMMANDS.some((internal) => internal === name);
  await (isCommand ? loadCommand(name)(rest) : loadCommand("help")(args));
}

dispatch(process.argv.slice(2)).catch((error: unknown) => {
  // Commander has printed its own errors already.
  if (!errorCode(error)?.startsWith("commander."))
    process.stderr.write(`lastword: ${linesOf(error).map(printableLine).join("\n")}\n`);
  process.exitCode = exitCodeOf(error);
});
