import { attach } from "../../supervisor/requests/wake.ts";
import { command, mainOf } from "../command.ts";
import { runRequest } from "../managed-request.ts";

export const main = mainOf(
  command("attach")
    .argument("<session>", "a name, an id or the start of an id")
    .action((session: string) => runRequest((context) => attach(context, session))),
);
