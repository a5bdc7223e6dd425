import type { Traces } from "../traces.ts";

export const traces: Traces = { sessionVariable: "CLAUDE_CODE_SESSION_ID", agentVariable: "CLAUDE_PID" };
