import { send } from "../../supervisor/requests/wake.ts";
import { command, mainOf } from "../command.ts";
import { runRequest } from "../managed-request.ts";

export const main = mainOf(
  command("send")
    .argument("<session>", "a name, an id or the start of an id")
    .argument("<text...>", "the message")
    // A message may begin with a dash.
    .passThroughOptions()
    .action((session: string, words: string[]) => {
      const text = (words[0] === "--" && words.length > 1 ? words.slice(1) : words).join(" ");
      return runRequest((context) => send(context, session, text));
    }),
);
