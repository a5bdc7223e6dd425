import type { Traces } from "../traces.ts";

/** Its commands have `GEMINI_CLI=1`, which names no session. */
export const traces: Traces = {};
