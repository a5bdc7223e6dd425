import { Command } from "commander";
import { COMMANDS, type Main } from "../catalog.ts";
import { mainOf, withUsageErrors } from "../command.ts";

declare const LASTWORD_VERSION: string;

const program = withUsageErrors(new Command("lastword"))
  .description("Makes sure that every coding-agent session ends on the record.")
  .version(LASTWORD_VERSION)
  .helpCommand(false)
  .addHelpText("after", "\nRun `lastword <command> --help` for a command's arguments.");
for (const [name, summary] of Object.entries(COMMANDS)) program.command(name).description(summary);

/** Everything that is not a command: help, the version, and a misspelt name. */
export const main: Main = async (args) => {
  const [first, topic = ""] = args;
  if (first === "help" && Object.hasOwn(COMMANDS, topic)) {
    const { main: topicMain } = require(`${__dirname}/${topic}.cjs`) as { main: Main };
    return topicMain(["--help"]);
  }
  return mainOf(program)(first === undefined || first === "help" ? ["--help"] : args);
};
