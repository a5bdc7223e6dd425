import { homedir } from "node:os";
import { PLATFORM } from "../base/platform.ts";

/** What agents tell their hooks and tools about one session. Logins and settings share the prefixes, and must stay. */
const SESSION_VARIABLE =
  /^(AI_AGENT|CLAUDECODE|CLAUDE_(PID|ENV_FILE|PROJECT_DIR|PLUGIN_\w+)|CLAUDE_CODE_(ENTRYPOINT|EXECPATH|SSE_PORT|(SESSION|CHILD|STARTER|MESSAGING|PERSONS)_\w+)|CODEX_THREAD_ID|GEMINI_(SESSION_ID|PROJECT_DIR|PLANS_DIR|CWD|CLI|CLI_NO_RELAUNCH))$/;

/** An environment in which an agent starts a session of its own. With some of these set, Claude Code saves nothing. */
export function withoutSessionVariables(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !SESSION_VARIABLE.test(name)));
}

export function userHome(env: NodeJS.ProcessEnv): string {
  return (PLATFORM === "win32" ? env.USERPROFILE : env.HOME) || homedir();
}
