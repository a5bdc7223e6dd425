import type * as Prices from "@pydantic/genai-prices";
import type { UsageTotal } from "./state.ts";

const MAX_MODELS = 1000;

/** Each model's provider, with that model alone. Finding it takes longer than working out a price. */
const providers = new Map<string, Prices.Provider>();

/** An estimate in US dollars at list prices. Null if a model has no known price. */
export function costOf(totals: UsageTotal[], time: number): number | null {
  if (totals.length === 0) return null;
  // Its data takes tens of milliseconds to load, so that waits until a price is needed.
  const { calcPrice } = require("@pydantic/genai-prices") as typeof Prices;
  let cost = 0;
  for (const { model, requests, tokens } of totals) {
    // A price applies to one request, and the requests of a total are all in one band of size.
    const average = {
      input_tokens: (tokens.input + tokens.cacheRead + tokens.cacheWrite) / requests,
      cache_read_tokens: tokens.cacheRead / requests,
      cache_write_tokens: tokens.cacheWrite / requests,
      cache_write_1h_tokens: tokens.cacheWriteHour / requests,
      output_tokens: tokens.output / requests,
    };
    const provider = providers.get(model);
    const price = model && calcPrice(average, model, { provider, timestamp: time > 0 ? new Date(time) : undefined });
    if (!price) return null;
    if (!provider && providers.size < MAX_MODELS) providers.set(model, { ...price.provider, models: [price.model] });
    cost += price.total_price * requests;
  }
  return Math.round(cost * 1e6) / 1e6;
}
