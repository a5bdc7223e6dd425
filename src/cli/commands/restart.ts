import { EXIT, Failure } from "../../base/errors.ts";
import { restart, restartAll } from "../../supervisor/requests/restart.ts";
import { command, mainOf } from "../command.ts";
import { runRequest } from "../managed-request.ts";

export const main = mainOf(
  command("restart")
    .argument("[session]", "a name, an id or the start of an id")
    .option("--all", "every managed session, or none if they do not fit")
    .action((session: string | undefined, { all = false }: { all?: boolean }) => {
      if (all === (session !== undefined)) throw new Failure("Give either a session or --all.", EXIT.usage);
      return runRequest((context) => (session === undefined ? restartAll(context) : restart(context, session)));
    }),
);
