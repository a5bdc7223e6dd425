import { assignmentRule } from "./assignments.ts";
import { commandRules } from "./commands.ts";
import { secretMapRule } from "./maps.ts";
import { privateKeyRule } from "./private-keys.ts";
import { recordRule } from "./records.ts";
import { matchAt, REDACTED, type Rule, type Span } from "./rule.ts";
import { Search } from "./search.ts";
import { storeRule } from "./stores.ts";
import { rowRule, secureStringRule, tableRule } from "./tables.ts";
import { tokenRules } from "./tokens.ts";
import { driverAddressRule, urlRule } from "./urls.ts";

/** Some JSON writers escape `=`, `&`, `+`, quotes or slashes, and behind that could be anything. */
const needlessEscapes: Rule = {
  needles: ["\\u00", "\\/\\/"],
  find: () => null,
  suspects: (json, start) => matchAt(/\\u00[2-7]|\\\//y, json, start) !== null,
};

/** Masking one secret changes the surroundings that the next is judged by. Going on until nothing changes makes it idempotent. */
const MAX_ROUNDS = 8;

let built: Search | undefined;

function search(): Search {
  built ??= new Search([
    privateKeyRule(),
    ...tokenRules(),
    urlRule,
    driverAddressRule,
    ...commandRules(),
    storeRule(),
    secretMapRule,
    recordRule(),
    tableRule,
    rowRule,
    secureStringRule,
    assignmentRule(),
    needlessEscapes,
  ]);
  return built;
}

/** Masks text as it stands, without regard to any structure. */
export function maskText(text: string): string {
  let current = text;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const masked = maskOnce(current);
    if (masked === current) break;
    current = masked;
  }
  return current;
}

function maskOnce(text: string): string {
  const spans: Span[] = [];
  search().run(text, (rule, start, end) => {
    const found = rule.find(text, start, end);
    if (!found) return end;
    if (!Array.isArray(found)) {
      spans.push(found);
      return Math.max(end, found.end);
    }
    // Other secrets may lie between these, so the search skips none of it.
    for (const span of found) spans.push(span);
    return end;
  });
  let masked = "";
  let copied = 0;
  for (const { start, end } of spans.sort((a, b) => a.start - b.start)) {
    if (end <= Math.max(copied, start)) continue;
    if (start >= copied) masked += text.slice(copied, start) + REDACTED;
    copied = end;
  }
  return copied === 0 ? text : masked + text.slice(copied);
}

/** False only if decoding this JSON text would show no secret. Nearly every line stops here, after one pass. */
export function mayHoldSecret(json: string): boolean {
  let isSuspect = false;
  search().run(json, (rule, start, end) => {
    isSuspect = rule.suspects ? rule.suspects(json, start, end) : rule.find(json, start, end) !== null;
    return isSuspect ? json.length : end;
  });
  return isSuspect;
}
