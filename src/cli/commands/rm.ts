import { remove } from "../../supervisor/requests/stop.ts";
import { command, mainOf } from "../command.ts";
import { runRequest } from "../managed-request.ts";

export const main = mainOf(
  command("rm")
    .argument("<session>", "a name, an id or the start of an id")
    .option("--purge", "also delete the server's copy")
    .action((session: string, { purge = false }: { purge?: boolean }) =>
      runRequest((context) => remove(context, session, purge), { needsTmux: false }),
    ),
);
