import type { Ask, Dialect, Reply, Usage } from "./model-dialects.ts";
import type { Purpose } from "./model-script.ts";

export type Served = { session: string | null; model: string; purpose: Purpose; cue?: string; usage: Usage };

const CACHE_BLOCK = 128;

const tokensIn = (text: string) => Math.ceil(text.length / 4);

/** Counts that follow the sizes of the request and the reply. What the request before it sent is read from the cache. */
export function usageOf(dialect: Dialect, ask: Ask, { thought = "", ...reply }: Reply, before?: Ask): Usage {
  const sent = tokensIn(ask.text);
  const known = Math.min(tokensIn(before?.text ?? ""), sent - CACHE_BLOCK);
  const cache_read_tokens = Math.max(0, known - (known % CACHE_BLOCK));
  const fresh = sent - cache_read_tokens;
  const cache_write_tokens = dialect.billsCacheWrites ? Math.max(0, fresh - 3 - (sent % 7)) : 0;
  // The thought that is shown is a summary of a longer one.
  const reasoning_tokens = tokensIn(thought) * 6;
  return {
    input_tokens: fresh - cache_write_tokens,
    output_tokens: tokensIn(JSON.stringify(reply)) + reasoning_tokens,
    cache_read_tokens,
    cache_write_tokens,
    reasoning_tokens,
  };
}

export function totalOf(served: Served[]): Usage {
  const sum = (key: keyof Usage) => served.reduce((total, { usage }) => total + usage[key], 0);
  return {
    input_tokens: sum("input_tokens"),
    output_tokens: sum("output_tokens"),
    cache_read_tokens: sum("cache_read_tokens"),
    cache_write_tokens: sum("cache_write_tokens"),
    reasoning_tokens: sum("reasoning_tokens"),
  };
}
