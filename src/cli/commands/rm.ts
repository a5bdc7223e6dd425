import { atDesk } from "../../supervisor/requests/desk.ts";
import { remove } from "../../supervisor/requests/stop.ts";
import { command, mainOf } from "../command.ts";
import { say } from "../terminal.ts";

export const main = mainOf(
  command("rm")
    .argument("<session>", "a name, an id or the start of an id")
    .option("--purge", "also delete the server's copy")
    .action((session: string, { purge = false }: { purge?: boolean }) =>
      atDesk(say, (desk) => remove(desk, session, purge), { needsTmux: false }),
    ),
);
