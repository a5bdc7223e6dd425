// The query strings of the routes under `/api`.

import { attempt } from "../../base/errors.ts";
import { USAGE_GROUPINGS } from "../../protocol/history.ts";
import { SESSION_STATES } from "../../protocol/views.ts";
import { LIMITS } from "../limits.ts";
import { checked, Refusal } from "../refusal.ts";
import { storable, vendorName, wireId } from "../requests.ts";
import type { Filter, Scope, SearchQuery, UsageQuery } from "../store/store.ts";
import type { Call } from "./context.ts";

const DEFAULT_HITS = 20;

export function countOf(call: Call, name: string, most: number = Number.POSITIVE_INFINITY): number | null {
  const text = call.req.query(name);
  if (text === undefined) return null;
  if (/^\d{1,15}$/.test(text) && Number(text) <= most) return Number(text);
  throw new Refusal(400, `${name} must be a whole number, ${Number.isFinite(most) ? `${most} at most` : "0 or more"}.`);
}

export function wireIdOf(call: Call, name: string): string | null {
  const text = call.req.query(name);
  return text ? checked(wireId, text, name) : null;
}

function textOf(call: Call, name: string, maxChars: number = 4096): string | null {
  return storable(call.req.query(name) ?? "", maxChars) || null;
}

function choiceOf<Choice extends string>(call: Call, name: string, choices: readonly Choice[]): Choice | null {
  const text = call.req.query(name);
  const choice = choices.find((known) => known === text) ?? null;
  if (text && !choice) throw new Refusal(400, `${name} must be one of ${choices.join(", ")}.`);
  return choice;
}

function timeOf(call: Call, name: string): number | null {
  const text = call.req.query(name);
  if (!text) return null;
  const time = /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text) : Number.NaN;
  if (Number.isNaN(time)) throw new Refusal(400, `${name} must be an ISO 8601 time.`);
  return time;
}

export function scopeOf(call: Call): Scope {
  const vendor = call.req.query("vendor");
  return {
    since: timeOf(call, "since"),
    until: timeOf(call, "until"),
    vendor: vendor ? checked(vendorName, vendor, "vendor") : null,
    repository: textOf(call, "repository"),
    folder: textOf(call, "folder"),
    user: textOf(call, "user"),
    person: textOf(call, "person"),
    session: wireIdOf(call, "session"),
  };
}

export function filterOf(call: Call): Filter {
  return {
    ...scopeOf(call),
    query: textOf(call, "q", 500) ?? "",
    idPrefix: wireIdOf(call, "id"),
    state: choiceOf(call, "state", SESSION_STATES),
    limit: countOf(call, "limit") ?? Number.POSITIVE_INFINITY,
    offset: countOf(call, "offset") ?? 0,
  };
}

export function searchOf(call: Call): SearchQuery {
  return {
    ...scopeOf(call),
    words: textOf(call, "q", 500) ?? "",
    file: textOf(call, "file"),
    limit: countOf(call, "limit", LIMITS.hitsPerPage) ?? DEFAULT_HITS,
    offset: countOf(call, "offset", LIMITS.hitsPassedOver) ?? 0,
  };
}

export function usageOf(call: Call): UsageQuery {
  const zone = textOf(call, "zone") ?? "UTC";
  if (!attempt(() => new Intl.DateTimeFormat("en", { timeZone: zone }), null))
    throw new Refusal(400, "zone must be an IANA time zone, such as Europe/Berlin.");
  return { ...scopeOf(call), by: choiceOf(call, "by", USAGE_GROUPINGS) ?? "day", zone };
}

export function idsOf(call: Call): string[] {
  const ids = call.req.query("ids")?.split(",") ?? [];
  if (ids.length > LIMITS.sessionsPerRequest)
    throw new Refusal(400, `ids must name at most ${LIMITS.sessionsPerRequest} sessions.`);
  return ids.map((id) => checked(wireId, id, "Each of ids"));
}
