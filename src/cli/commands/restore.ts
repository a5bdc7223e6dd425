import { restore } from "../../supervisor/requests/restart.ts";
import { command, mainOf } from "../command.ts";
import { runRequest } from "../managed-request.ts";

export const main = mainOf(command("restore").action(() => runRequest(restore)));
