import { admit, describeState, started } from "../../supervisor/requests/start.ts";
import { attach, hasTerminal } from "../../supervisor/requests/wake.ts";
import { VENDOR_NAMES, type VendorName } from "../../vendors/names.ts";
import { command, mainOf, vendorArgument } from "../command.ts";
import { runRequest } from "../managed-request.ts";
import { print, say } from "../terminal.ts";

interface Options {
  name?: string;
  ephemeral?: boolean;
  prompt?: string;
  detach?: boolean;
}

export const main = mainOf(
  command("run")
    .usage("[options] <agent> [-- agent arguments]")
    .showHelpAfterError("The agent's own options go after `--`. Run `lastword run --help` for usage.")
    .argument("<agent>", VENDOR_NAMES.join(", "), vendorArgument)
    .argument("[arguments...]", "for the agent, kept across restarts")
    .option("--name <name>", "what to call the session")
    .option("--ephemeral", "a one-shot: it leaves the list when it stops")
    .option("--prompt <text>", "the first message")
    .option("--detach", "print the session's id and return, as it does anyway without a terminal")
    .action((vendor: VendorName, args: string[], { name, ephemeral = false, prompt, detach }: Options) =>
      runRequest(async (context) => {
        const key = await admit(context, { vendor, args, ephemeral, name: name ?? null, prompt: prompt ?? null });
        const attaches = !detach && hasTerminal();
        const session = await started(context, key, !attaches);
        if (attaches && session.state === "running") return attach(context, session.id);
        print(session.id);
        say(describeState(session));
      }),
    ),
);
