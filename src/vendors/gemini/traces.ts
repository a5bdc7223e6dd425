import type { Traces } from "../traces.ts";

/** No variable names the session, but each command's result names its process group. */
export const traces: Traces = { commandVariable: "GEMINI_CLI" };
