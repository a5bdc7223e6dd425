import { atDesk } from "../../supervisor/requests/desk.ts";
import { attach } from "../../supervisor/requests/wake.ts";
import { command, mainOf } from "../command.ts";
import { say } from "../terminal.ts";

export const main = mainOf(
  command("attach")
    .argument("<session>", "a name, an id or the start of an id")
    .action((session: string) => atDesk(say, (desk) => attach(desk, session))),
);
