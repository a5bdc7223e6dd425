import { atDesk } from "../../supervisor/requests/desk.ts";
import { send } from "../../supervisor/requests/wake.ts";
import { command, mainOf } from "../command.ts";
import { say } from "../terminal.ts";

export const main = mainOf(
  command("send")
    .argument("<session>", "a name, an id or the start of an id")
    .argument("<text...>", "the message")
    // A message may begin with a dash.
    .passThroughOptions()
    .action((session: string, words: string[]) => {
      const text = (words[0] === "--" && words.length > 1 ? words.slice(1) : words).join(" ");
      return atDesk(say, (desk) => send(desk, session, text));
    }),
);
