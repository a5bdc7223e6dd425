#!/usr/bin/env node
import { errorCode, exitCodeOf, messageOf } from "../base/errors.ts";
import { COMMANDS, INTERNAL_COMMANDS } from "./catalog.ts";
import { loadCommand } from "./load.ts";
import { printable } from "./terminal.ts";

async function dispatch(args: string[]): Promise<void> {
  const [name = "", ...rest] = args;
  const isCommand = Object.hasOwn(COMMANDS, name) || INTERNAL_COMMANDS.some((internal) => internal === name);
  await (isCommand ? loadCommand(name)(rest) : loadCommand("help")(args));
}

dispatch(process.argv.slice(2)).catch((error: unknown) => {
  // Commander has printed its own errors already.
  if (!errorCode(error)?.startsWith("commander.")) process.stderr.write(`lastword: ${printable(messageOf(error))}\n`);
  process.exitCode = exitCodeOf(error);
});
