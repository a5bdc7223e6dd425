import type { SummaryRun } from "../vendor.ts";

const FEATURES_OFF = ["hooks", "shell_tool", "unified_exec", "multi_agent", "view_image", "goals", "apps", "plugins"];

export function summaryRun(instruction: string): SummaryRun {
  return {
    command: [
      ...["codex", "exec", "--ephemeral", "--skip-git-repo-check", "-s", "read-only"],
      ...FEATURES_OFF.flatMap((feature) => ["--disable", feature]),
      ...["-c", 'web_search="disabled"', "-c", "tools.experimental_request_user_input.enabled=false", instruction],
    ],
    env: {},
    files: {},
    // Progress and errors go to stderr.
    readAnswer: (stdout) => stdout,
  };
}
