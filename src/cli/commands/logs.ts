import { existsSync, readFileSync } from "node:fs";
import { logFiles } from "../../base/log.ts";
import { resolveSession } from "../../sessions/inspect/resolve.ts";
import { openState } from "../../sessions/store/state-db.ts";
import { command, mainOf } from "../command.ts";
import { print, say } from "../terminal.ts";

export const main = mainOf(
  command("logs")
    .argument("<session>", "a name, an id or the start of one")
    .action((text: string) => {
      const { id } = resolveSession(openState(), text);
      const log = logFiles(id)
        .filter(existsSync)
        .map((file) => readFileSync(file, "utf8"))
        .join("");
      if (log === "") say(`Session ${id} has no log yet.`);
      else print(log.trimEnd());
    }),
);
