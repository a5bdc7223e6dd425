/**
 * How readily a name gives its value away:
 * - `password`: any literal value is a secret.
 * - `pass`: tests and compilers have passes too, so a short value must have a letter and a digit.
 * - `token`: the word has other uses, so the value must not be a plain word.
 * - `key`: most uses are harmless, so the value must look random.
 * - `authorization`, `cookie`: headers, with a syntax of their own.
 */
export type Kind = "password" | "pass" | "token" | "key" | "authorization" | "cookie";

export interface Name {
  text: string;
  kind: Kind;
  start: number;
  end: number;
}

/** Every name that `kindOf` accepts has one of these in it. */
export const NAME_NEEDLES = [
  "pass",
  "pwd",
  "_pw",
  "secret",
  "token",
  "key",
  "auth",
  "cred",
  "cookie",
  "salt",
  "_pat",
  "sig=",
  "signature=",
];
export const MAX_NAME_LENGTH = 120;

const KEYWORD =
  /(?:pass(?:word|wd|phrase|code)?|pwd?|secret|token|key|auth|authorization|cred(?:ential)?|cookie|salt|^pat)s?$/;
/** Words after the keyword that still mean the secret itself. */
const VARIANT =
  /^(?:value|val|base|b|hex|raw|plain|plaintext|text|string|str|data|header|hash|prod|production|dev|test|staging|live|old|new|confirm|confirmation)$/;
/** Words after the keyword that make it a fact about a secret. */
const ABOUT =
  /^(?:file|path|dir|url|uri|endpoint|host|port|name|id|arn|type|mode|method|provider|user|username|email|prefix|length|len|size|count|limit|ttl|timeout|expiry|expires|expiration|enabled|required|sock|env|var|helper|algorithm|version|regex|pattern|field|domain|issuer|audience|scope|error|store|at|date|time|link|label|hint|message|policy|source|ref|input|class|selector|option|stdin)s?$/;
const NOT_A_CREDENTIAL =
  /(?:page|next|continuation|cancel|cancellation|sync|resume|max|num|total|input|output|eos|bos|pad|unk|stop|start|end|public|pub|publishable|cache|idempotency|primary|foreign|sort|partition|dedupe?|group|row|object|host|storage)(?:token|key)s?$|withcredentials$/;

export function isEnvironmentName(name: string): boolean {
  return /^[A-Z][A-Z0-9_]*$/.test(name);
}

let known: Map<string, Kind | null> | undefined;

/** The same few names fill a transcript, so answers are remembered. */
export function kindOf(name: string): Kind | null {
  if (name.length > MAX_NAME_LENGTH) return null;
  if (!known || known.size > 1000) known = new Map();
  let kind = known.get(name);
  if (kind === undefined) {
    kind = classify(name);
    // A copy, because a slice would keep its whole line alive.
    known.set(Buffer.from(name).toString(), kind);
  }
  return kind;
}

function classify(name: string): Kind | null {
  const spaced = name.replace(/(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z])/g, " ").toLowerCase();
  const words = spaced.match(/[a-z]+/g) ?? [];
  const isEnvironment = isEnvironmentName(name);
  let isQualified = false;
  for (let last = words.at(-1); last !== undefined && !KEYWORD.test(last); last = words.at(-1)) {
    if (ABOUT.test(last)) return null;
    isQualified ||= !VARIANT.test(last);
    words.pop();
  }
  const kind = classifyStem(words, isEnvironment);
  if (!isQualified || !kind) return kind;
  // `password_admin`, `STRIPE_KEY_EU`: a word that we do not know makes the name one step less telling.
  return kind === "password" ? "token" : isEnvironment ? "key" : null;
}

const PASSWORD_STEMS = [
  /(?:pass(?:word|wd|phrase|code)s?|pwd|secret)$/,
  /(?:api|access|secret|priv(?:ate)?|signing|encryption|master|license|account|auth|subscription|app|client)key$/,
  /(?:access|refresh|auth|api|bearer|bot|session|secret|private|security|github|npm)token$/,
  /(?:db|pg|sql|ssh|smtp|mail|ftp|redis|user|admin|root|store|key|require|auth)(?:pass|pw)$/,
];

function classifyStem(words: string[], isEnvironment: boolean): Kind | null {
  const stem = words.join("");
  const last = words.at(-1) ?? "";
  const isAlone = words.length === 1;
  if (NOT_A_CREDENTIAL.test(stem) || stem === "oldpwd") return null;
  if (PASSWORD_STEMS.some((pattern) => pattern.test(stem))) return "password";
  if (stem === "pass") return "pass";
  if (isEnvironment && /^(?:token|pass|pw)$/.test(last)) return "password";
  if (last === "authorization") return "authorization";
  if (/^cookies?$/.test(last)) return "cookie";
  if (/token$|(?:api|auth|access)(?:token|key)s$/.test(stem)) return "token";
  if (/^(?:auth|creds?|credentials?|secrets)$/.test(last)) return "token";
  if (last === "pat") return "key";
  if (last !== "key" && last !== "salt") return null;
  if (isEnvironment) return isAlone ? "key" : "token";
  return isAlone ? null : "key";
}
