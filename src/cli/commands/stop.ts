import { atDesk } from "../../supervisor/requests/desk.ts";
import { stop } from "../../supervisor/requests/stop.ts";
import { command, mainOf } from "../command.ts";
import { say } from "../terminal.ts";

export const main = mainOf(
  command("stop")
    .argument("<session>", "a name, an id or the start of an id")
    .action((session: string) => atDesk(say, (desk) => stop(desk, session))),
);
