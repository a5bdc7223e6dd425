import { Option } from "commander";
import { EXIT, Failure } from "../../base/errors.ts";
import { resolveSession } from "../../sessions/inspect/resolve.ts";
import { refusalOf } from "../../sessions/store/outbox.ts";
import { openState } from "../../sessions/store/state-db.ts";
import { generateNow, generateQueued } from "../../summary/generate.ts";
import { command, mainOf } from "../command.ts";
import { DELIVERY_SERVICES } from "../services/delivery.ts";
import { print } from "../terminal.ts";

export const main = mainOf(
  command("generate-whats-done")
    .argument("<session>", "a name, an id or the start of one")
    .addOption(new Option("--queued").hideHelp())
    .action(async (text: string, { queued }: { queued?: boolean }) => {
      const db = openState(10_000);
      if (queued) return generateQueued(db, DELIVERY_SERVICES);
      const session = resolveSession(db, text);
      const { summary, isPosted } = await generateNow(db, DELIVERY_SERVICES, session);
      print(summary.content);
      const refused = isPosted && refusalOf(db, session.id, session.run.number, "summary");
      if (refused) throw new Failure(`The server refused the summary: ${refused} It is kept for \`lastword show\`.`);
      if (!isPosted)
        throw new Failure(
          "The summary is not posted yet. It is kept, and tried again in the background.",
          EXIT.tryLater,
        );
    }),
);
