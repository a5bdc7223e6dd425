import { Command, InvalidArgumentError } from "commander";
import { EXIT } from "../base/errors.ts";
import { parseVendorName, VENDOR_NAMES, type VendorName } from "../vendors/names.ts";
import { COMMANDS, type CommandName, type Main } from "./catalog.ts";
import { print, say } from "./terminal.ts";

export function command(name: CommandName): Command {
  return withUsageErrors(new Command(`lastword ${name}`).description(COMMANDS[name]));
}

export function withUsageErrors(definition: Command): Command {
  return definition
    .showHelpAfterError(`Run \`${definition.name()} --help\` for usage.`)
    .configureOutput({
      writeOut: (text) => print(text.trimEnd()),
      writeErr: (text) => text.trimEnd().split("\n").forEach(say),
      outputError: (text) => say(text.trimEnd()),
    })
    .exitOverride((error) => {
      throw Object.assign(error, { exitCode: error.exitCode === 0 ? 0 : EXIT.usage });
    });
}

export function mainOf(definition: Command): Main {
  return async (args) => {
    await definition.parseAsync(args, { from: "user" });
  };
}

export function vendorArgument(text: string): VendorName {
  const name = parseVendorName(text);
  if (!name) throw new InvalidArgumentError(`The vendor must be one of ${VENDOR_NAMES.join(", ")}.`);
  return name;
}
