import { stop } from "../../supervisor/requests/stop.ts";
import { command, mainOf } from "../command.ts";
import { runRequest } from "../managed-request.ts";

export const main = mainOf(
  command("stop")
    .argument("<session>", "a name, an id or the start of an id")
    .action((session: string) => runRequest((context) => stop(context, session))),
);
