import { atDesk } from "../../supervisor/requests/desk.ts";
import { hibernate, hibernateAll } from "../../supervisor/requests/hibernate.ts";
import { command, mainOf } from "../command.ts";
import { say } from "../terminal.ts";

export const main = mainOf(
  command("hibernate")
    .argument("[session]", "a name, an id or the start of an id; without one, every quiet session")
    .action((session: string | undefined) =>
      atDesk(say, (desk) => (session === undefined ? hibernateAll(desk) : hibernate(desk, session))),
    ),
);
