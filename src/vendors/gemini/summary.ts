import { parseJson } from "../../base/json.ts";
import { fields, spelledOut, text } from "../../base/loose.ts";
import type { SummaryRun } from "../vendor.ts";

export function summaryRun(instruction: string): SummaryRun {
  return {
    command: ["gemini", "-p", instruction, "--output-format", "json", "-e", "none", "--policy", "deny-all.toml"],
    // No flag switches hooks off. A folder's own settings can, but only those of a trusted folder are read.
    env: { GEMINI_CLI_TRUST_WORKSPACE: "true" },
    files: {
      "deny-all.toml": '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n',
      ".gemini/settings.json": '{"hooksConfig":{"enabled":false},"tools":{"core":[]}}\n',
    },
    readAnswer(stdout) {
      const { response, error } = fields(parseJson(stdout));
      if (error) throw new Error(text(fields(error).message) || spelledOut(error));
      return response === undefined ? stdout : text(response);
    },
  };
}
