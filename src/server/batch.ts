import { LIMITS } from "./limits.ts";
import { checked, Refusal } from "./refusal.ts";
import { batch, type ReceivedBatch } from "./requests.ts";

/** The count is checked first: validating millions of tiny entries would hold up every other session. */
export function checkedBatch(value: unknown): ReceivedBatch {
  const { lines, line_numbers } = (value ?? {}) as Record<string, unknown>;
  if ([lines, line_numbers].some((list) => Array.isArray(list) && list.length > LIMITS.linesPerBatch)) {
    throw new Refusal(413, `A batch holds at most ${LIMITS.linesPerBatch} lines. Send smaller batches.`);
  }
  return checked(batch, value, "The batch");
}
