import { messageOf } from "../../base/errors.ts";
import { startRecoveryIfNeeded } from "../../recovery/work.ts";
import { digestOfSession } from "../../sessions/inspect/digest.ts";
import { resolveSession } from "../../sessions/inspect/resolve.ts";
import { openState } from "../../sessions/store/state-db.ts";
import { findDigest } from "../../summary/source.ts";
import { command, mainOf } from "../command.ts";
import { checkServerCopy } from "../server-copy.ts";
import { describeSession, detailsJson } from "../session-details.ts";
import { tellStory } from "../session-story.ts";
import { viewsOf } from "../session-view.ts";
import { print, printJson, say } from "../terminal.ts";
import { terminalWidth } from "../width.ts";

const SERVER_BUDGET_MS = 5000;

export const main = mainOf(
  command("show")
    .argument("<session>", "a name, an id or the start of one")
    .option("--json", "print an object for programs")
    .action(async (text: string, { json }: { json?: boolean }) => {
      const db = openState();
      for (const view of await viewsOf(db, [resolveSession(db, text)])) {
        const asking = checkServerCopy(view);
        const digest = await findDigest(db, view.session, SERVER_BUDGET_MS).catch((error: unknown) => {
          say(`Its transcript is gone, and the server's copy could not be read. ${messageOf(error)}`);
          return digestOfSession(db, view.session);
        });
        const copy = await asking;
        const width = terminalWidth();
        if (json) printJson(detailsJson(view, digest, copy));
        else
          print(
            [...tellStory(view, digest, width), ...describeSession(view, width, copy)]
              .map((line) => line.trimEnd())
              .join("\n"),
          );
      }
      startRecoveryIfNeeded(db);
    }),
);
