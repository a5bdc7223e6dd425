import type { Step } from "./record.ts";
import { drainTo, owe, oweOpening } from "./run.ts";

/**
 * Queues the latest run again, for a server that has lost it. The times are the same, so a server that still has it
 * changes nothing. The lines follow by themselves, because each stream goes back to where the server is.
 */
export function oweAgain(step: Step): void {
  const { run, excluded, loneSubagent, pastSubagents = [], summary, summaryRun = run.number } = step.session;
  if (excluded || loneSubagent) return;
  oweOpening(step);
  for (const file of pastSubagents) {
    if (run.subagents.some(({ id }) => id === file.id)) continue;
    const subagent = { ...file, type: "subagent", stop: null };
    owe(step, { kind: "subagent_start", subagent });
    owe(step, { kind: "subagent_stop", subagent, post: true });
  }
  const { end, cue } = run;
  if (!end?.settled) return;
  const hasSummary = summary !== null && summaryRun === run.number;
  const drain = { until: drainTo(end.until ?? 0, true).until, final: end.cause !== "server" };
  owe(step, { kind: "end", end, drain, cue, post: true, hasSummary });
  // The record does not keep the model's name.
  const model = step.session.isSummaryByModel ? "unknown" : null;
  if (hasSummary) owe(step, { kind: "summary", content: summary, model, endedAt: end.endedAt });
}
