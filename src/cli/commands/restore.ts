import { atDesk } from "../../supervisor/requests/desk.ts";
import { restore } from "../../supervisor/requests/restart.ts";
import { command, mainOf } from "../command.ts";
import { say } from "../terminal.ts";

export const main = mainOf(command("restore").action(() => atDesk(say, restore)));
