import { Argument } from "commander";
import { hold } from "../../supervisor/requests/hibernate.ts";
import { command, mainOf } from "../command.ts";
import { runRequest } from "../managed-request.ts";

export const main = mainOf(
  command("hold")
    .argument("<session>", "a name, an id or the start of an id")
    .addArgument(new Argument("<setting>").choices(["on", "off"]))
    .action((session: string, setting: string) => runRequest((context) => hold(context, session, setting === "on"))),
);
