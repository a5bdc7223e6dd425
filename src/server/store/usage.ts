// What was spent, as a store keeps it for each request to a model and adds it up.

import { hash } from "node:crypto";
import { costOf } from "../../conversation/cost.ts";
import type { Conversation, UsageTotal } from "../../conversation/state.ts";
import type { Spending } from "../../conversation/step.ts";
import { inputSizeOf, TOKEN_KINDS, tokensIn } from "../../conversation/usage.ts";
import type { UsageReport, UsageRow } from "../../protocol/history.ts";
import type { UsageQuery } from "./store.ts";

/** Every time zone's day begins on one of these. */
export const SLOT_MS = 15 * 60_000;
const DAY_MS = 24 * 3_600_000;
const UNKNOWN = "unknown";

/** The requests of one key, model and band of size, in one slot of time. */
export interface UsageSum extends UsageTotal {
  key: string | null;
  title: string | null;
  time: number;
}

/**
 * The same for all copies of a request, which agents make when they resume, fork or hand a conversation to a subagent.
 * A report that is known only by a running total is a copy only within its line of forks.
 */
export function requestName(
  { key, isCopy, tokens }: Spending,
  state: Conversation,
  stream: number,
  line: number,
): string {
  const scope = isCopy ? (state.forkedFrom ?? (state.ownId.replaceAll("-", "") || stream)) : inputSizeOf(tokens);
  return key ? `${scope} ${key}` : `${stream} ${line}`;
}

/** As it is stored. */
export const requestKey = (name: string): string => hash("sha256", name, "base64").slice(0, 16);

export function usageReport(sums: UsageSum[], { by, zone }: UsageQuery): Omit<UsageReport, "is_partial"> {
  const dayOf = new Intl.DateTimeFormat("sv", { timeZone: zone, dateStyle: "short" }).format;
  const rows = new Map<string, UsageRow>();
  const unpriced = new Set<string>();
  const keyed = sums.map((sum) => Object.assign(sum, { key: by === "day" ? dayOf(sum.time) : sum.key || UNKNOWN }));
  for (const sum of byDay(keyed)) {
    const { key, title, model, tokens } = sum;
    const row = rows.get(key) ?? { key, ...(by === "session" && { title }), ...NOTHING };
    const cost = costOf([sum], sum.time);
    if (cost === null) unpriced.add(model || UNKNOWN);
    row.input_tokens += tokens.input;
    row.output_tokens += tokens.output;
    row.cache_read_tokens += tokens.cacheRead;
    row.cache_write_tokens += tokens.cacheWrite;
    row.priced_usd = Math.round((row.priced_usd + (cost ?? 0)) * 1e6) / 1e6;
    row.cost_usd = cost === null || row.cost_usd === null ? null : row.priced_usd;
    rows.set(key, row);
  }
  const sorted = [...rows.values()].sort((a, b) => a.key.localeCompare(b.key));
  return {
    rows: by === "day" ? sorted : sorted.sort((a, b) => tokensIn(b) - tokensIn(a)),
    unpriced_models: [...unpriced].sort(),
  };
}

const NOTHING = {
  input_tokens: 0,
  output_tokens: 0,
  cache_read_tokens: 0,
  cache_write_tokens: 0,
  cost_usd: 0,
  priced_usd: 0,
};

/** Finding a price is slow, and prices change by the day at most. */
function byDay<Sum extends UsageSum>(sums: Sum[]): Iterable<Sum> {
  const merged = new Map<string, Sum>();
  for (const sum of sums) {
    const name = JSON.stringify([sum.key, sum.model, sum.band, Math.floor(sum.time / DAY_MS)]);
    const known = merged.get(name);
    if (!known) merged.set(name, sum);
    else {
      known.requests += sum.requests;
      for (const kind of TOKEN_KINDS) known.tokens[kind] += sum.tokens[kind];
    }
  }
  return merged.values();
}
