import { startRecoveryIfNeeded } from "../../recovery/work.ts";
import { resolveSession } from "../../sessions/inspect/resolve.ts";
import { openState } from "../../sessions/store/state-db.ts";
import { command, mainOf } from "../command.ts";
import { describeSession, detailsJson } from "../session-details.ts";
import { viewsOf } from "../session-view.ts";
import { print, printJson } from "../terminal.ts";

export const main = mainOf(
  command("show")
    .argument("<session>", "a name, an id or the start of one")
    .option("--json", "print an object for programs")
    .action(async (text: string, { json }: { json?: boolean }) => {
      const db = openState();
      for (const view of await viewsOf(db, [resolveSession(db, text)])) {
        if (json) printJson(detailsJson(view));
        else print(describeSession(view));
      }
      startRecoveryIfNeeded(db);
    }),
);
