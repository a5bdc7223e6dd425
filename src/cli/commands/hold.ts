import { Argument } from "commander";
import { atDesk } from "../../supervisor/requests/desk.ts";
import { hold } from "../../supervisor/requests/hibernate.ts";
import { command, mainOf } from "../command.ts";
import { say } from "../terminal.ts";

export const main = mainOf(
  command("hold")
    .argument("<session>", "a name, an id or the start of an id")
    .addArgument(new Argument("<setting>").choices(["on", "off"]))
    .action((session: string, setting: string) => atDesk(say, (desk) => hold(desk, session, setting === "on"))),
);
