import { messageOf } from "../../base/errors.ts";
import { receiveHook } from "../../hooks/receive.ts";
import { openLog } from "../../redaction/masked-log.ts";
import { VENDORS } from "../../vendors/index.ts";
import { parseVendorName, VENDOR_NAMES } from "../../vendors/names.ts";
import { COMMANDS, type Main } from "../catalog.ts";
import { print } from "../terminal.ts";

const USAGE = `lastword hook --vendor ${VENDOR_NAMES.join("|")}`;

// The agent waits for this command and may act on its output or status, so it is silent and always exits 0.
// Its one option is parsed by hand, because loading commander would add to every prompt's delay.
export const main: Main = async (args) => {
  if (args.includes("--help") || args.includes("-h")) return print(`Usage: ${USAGE}\n\n${COMMANDS.hook}`);
  if (process.env.LASTWORD_SKIP === "1") return;
  const log = openLog("hooks");
  try {
    const vendor = parseVendorName(/^--vendor[ =](.*)$/.exec(args.join(" "))?.[1] ?? "");
    if (vendor) await receiveHook(VENDORS[vendor], log);
    else log(`Ignored a hook with the arguments "${args.join(" ")}". Usage: ${USAGE}`);
  } catch (error) {
    log(`A hook failed: ${messageOf(error)}`);
  }
  // All is committed. An orderly exit would checkpoint the database and take the heap apart while the agent waits.
  process.exit();
};
