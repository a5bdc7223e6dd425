import { looksRandom, matchAt, type Rule, type Span } from "./rule.ts";
import { isPlaceholder } from "./values.ts";

/** As far as credentials could reach: not into the next URL, so that a line full of URLs is read once. */
const REACH = /(?:(?!:\\*\/\\*\/|\\[nrt"])[^\s"`<>]){1,2048}/y;

/** The password of a URL of any scheme, or a token in the place of its user. */
export const urlRule: Rule = {
  needles: ["://", ":\\/"],
  find(text, _start, end) {
    const start = matchAt(/(?<=\\\/)\\\//y, text, end) ? end + 2 : end;
    const reach = matchAt(REACH, text, start)?.[0];
    if (!reach?.includes("@")) return null;
    const span = credentialsIn(reach);
    if (!span || isPlaceholder(reach.slice(span.start, span.end))) return null;
    return { start: start + span.start, end: start + span.end };
  },
};

function credentialsIn(url: string): Span | null {
  const [authority = ""] = url.split("/", 1);
  const colon = authority.indexOf(":");
  const at = authority.lastIndexOf("@");
  if (colon >= 0 && colon < at) {
    const password = authority.slice(colon + 1, at);
    if (/^\d+[?#].*=/.test(password)) return null;
    const userIsToken = /^(?:x-oauth-basic|x|)$/.test(password) && looksRandom(authority.slice(0, colon));
    return { start: userIsToken ? 0 : colon + 1, end: at };
  }
  if (at >= 0 && looksRandom(authority.slice(0, at))) return { start: 0, end: at };
  // People leave a password's slashes unescaped. A port, or an IPv6 address, is what tells a path with an @ from that.
  const slashed = /^(?!git@)[\w.%@+-]*:(?![\d$]*[/?#'),]|\$?\{)(?=[^@]+@[\w[])/.exec(url);
  return slashed ? { start: slashed[0].length, end: url.indexOf("@", colon) } : null;
}

/** Go's MySQL driver has no scheme: `user:password@tcp(host)/database`. */
export const driverAddressRule: Rule = {
  needles: ["@tcp("],
  find(text, end) {
    const password = /\w:([^\s"'`:]+)$/.exec(text.slice(Math.max(0, end - 100), end))?.[1];
    return password && !isPlaceholder(password) ? { start: end - password.length, end } : null;
  },
  suspects: () => true,
};
