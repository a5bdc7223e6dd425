import { parseJson } from "../../base/json.ts";
import { fields, list, text } from "../../base/loose.ts";
import type { SummaryRun } from "../vendor.ts";

export function summaryRun(instruction: string): SummaryRun {
  return {
    // `--bare` would stop hooks too, but it also ignores a subscription's login.
    command: [
      ...["claude", "-p", instruction, "--output-format", "json", "--no-session-persistence"],
      ...["--tools", "", "--strict-mcp-config", "--disable-slash-commands"],
      ...["--system-prompt", "You summarise coding sessions.", "--settings", '{"disableAllHooks":true}'],
    ],
    env: {},
    files: {},
    readAnswer(stdout) {
      const printed = parseJson(stdout);
      // With the `verbose` setting on, it prints every message, and the result last.
      const result = fields(list(printed).at(-1) ?? printed);
      if (result.type !== "result") return stdout;
      if (result.is_error === true) throw new Error(text(result.result) || text(result.subtype));
      return text(result.result);
    },
  };
}
