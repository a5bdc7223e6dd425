import { hibernate, hibernateAll } from "../../supervisor/requests/hibernate.ts";
import { command, mainOf } from "../command.ts";
import { runRequest } from "../managed-request.ts";

export const main = mainOf(
  command("hibernate")
    .argument("[session]", "a name, an id or the start of an id; without one, every quiet session")
    .action((session: string | undefined) =>
      runRequest((context) => (session === undefined ? hibernateAll(context) : hibernate(context, session))),
    ),
);
