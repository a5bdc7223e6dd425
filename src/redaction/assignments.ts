import { blockScalar, elementText, headerValue, quotedValue, scalarsBelow } from "./delimited.ts";
import { type Kind, kindOf, MAX_NAME_LENGTH, NAME_NEEDLES, type Name } from "./names.ts";
import { endOf, matchAt, type Rule, type Span } from "./rule.ts";
import { isPlainlyHarmless, type Joint, unquotedValue } from "./unquoted.ts";

/** Values under secret-sounding names: in env, YAML, INI, TOML, XML, code, headers, query strings and flags. */
export function assignmentRule(): Rule {
  const separator = separatorPattern();
  return {
    needles: NAME_NEEDLES,
    find(text, start, end) {
      const name = nameAround(text, start, end);
      const match = name && matchAt(separator, text, name.end);
      return match && joins(text, name, match) ? valueAfter(text, name, match) : null;
    },
    suspects(json, start, end) {
      const name = nameAround(json, start, end);
      const match = name && matchAt(separator, json, name.end);
      if (!name || !match) return false;
      if (match.groups?.pair) return true;
      if (!joins(json, name, match)) return false;
      const isSimple = /^ ?[:=] ?$/.test(match[0]) && !isHeader(name);
      return !isSimple || !isPlainlyHarmless(json, name, name.end + match[0].length, jointOf(match));
    },
  };
}

/** The value of the field whose key ends at `end`, judged as if it had a name of this kind. */
export function fieldValue(text: string, kind: Kind, end: number): Span | null {
  const separator = matchAt(/\\{0,64}["']? {0,60}(?<sign>[:=|]) {0,60}/y, text, end);
  return separator && valueAfter(text, { text: "value", kind, start: end - "value".length, end }, separator);
}

function separatorPattern(): RegExp {
  const quote = String.raw`(?:\\{0,64}["'\x60])?`;
  const space = String.raw`(?:[ \t]|\\{1,32}t){0,60}`;
  const type = "(?:: ?&?(?:[Ss]tring|str|SecretStr)(?= ?=))?";
  const forms = [
    // The value in a field of its own, as Kubernetes, Terraform and .NET have it
    String.raw`${quote}(?:,|: ?\{|(?=\s|\\+[nrt]))(?:\s|\\{1,32}[nrt]){0,60}${quote}[Vv]alue${quote} ?[:=] ?`,
    // name = value, "name": value, env["name"] = value, name: string = value
    String.raw`${quote}(?:\]|\*\*)?${type}${space}(?<sign>:=|=>|\?=|=(?![=~])|:(?!:))(?:\*\*(?= ))?${space}`,
    String.raw`(?<pair>\\{0,64}["'], ?)(?=\\{0,64}["'])`,
    // The fallback in env.NAME || "value"
    String.raw`(?:\\{0,64}["'][\])])? (?:\|\||\?\?|or) (?=\\{0,64}["'])`,
    "(?<tag>>)",
    "(?<space> (?<verb>is:? )?)",
  ];
  return new RegExp(forms.join("|"), "y");
}

function nameAround(text: string, needleStart: number, needleEnd: number): Name | null {
  if (text[needleEnd - 1] === "=") {
    const isParameter = matchAt(/(?<=[?&](?:amp;)?(?:X-[A-Za-z]{3,4}-)?)/y, text, needleStart) !== null;
    return isParameter ? { text: "sig", kind: "token", start: needleStart, end: needleEnd - 1 } : null;
  }
  const end = endOf(/[\w.-]{0,48}/y, text, needleEnd);
  if (isNameCharacter(text.charCodeAt(end))) return null;
  let start = needleStart;
  while (start > 0 && isNameCharacter(text.charCodeAt(start - 1)) && end - start < MAX_NAME_LENGTH) start--;
  // The letter of an escaped line break is no part of the name.
  if (start < needleStart && text[start - 1] === "\\" && "nrt".includes(text.charAt(start))) start++;
  const name = text.slice(start, end);
  const kind = kindOf(name) ?? (name.length === 3 ? kindOfBareKey(text, start) : null);
  return kind && { text: name, kind, start, end };
}

/** `key` alone says nothing, except as a query parameter or in a name of several words. */
function kindOfBareKey(text: string, start: number): Kind | null {
  if (matchAt(/(?<=[?&])key/y, text, start)) return "key";
  return matchAt(/(?<=(?:api|access|secret|license) )key/iy, text, start) ? "token" : null;
}

/** `[\w.-]`, without the cost of a regex for each character. */
function isNameCharacter(code: number): boolean {
  const isLetter = (code >= 0x61 && code <= 0x7a) || (code >= 0x41 && code <= 0x5a);
  return isLetter || (code >= 0x30 && code <= 0x39) || code === 0x5f || code === 0x2d || code === 0x2e;
}

const SETTER_CALL =
  /(?<=(?:define|[Ss]et\w{0,16}|[Pp]ut\w{0,3}|[Aa]dd|[Hh]eader|append|[Ee]nv|environ\.get|ENV\.fetch)\(\\{0,64}["'])/y;
const SETTER_COMMAND = /(?<=(?:ENV|setenv|set -g?x|(?:config|configure|secrets?) set) )/y;

/** A space, a comma or a bracket joins a name to a value only in some company. */
function joins(text: string, name: Name, { groups = {} }: RegExpExecArray): boolean {
  const follows = (pattern: RegExp): boolean => matchAt(pattern, text, name.start) !== null;
  const isFlag = /^--?(?!no-|ask-|with-|use-|show-)[a-z]/.test(name.text);
  if (groups.tag) return follows(/(?<=<(?:\w{1,20}:)?)/y);
  if (groups.pair) return isFlag || follows(SETTER_CALL);
  if (groups.verb) return name.kind === "password" || name.kind === "pass" || name.kind === "token";
  // Pulumi's is a switch, and the setting's name follows it.
  if (name.text === "--secret" && follows(/(?<=config set )/y)) return false;
  if (groups.space) return isFlag || name.text === "requirepass" || follows(SETTER_COMMAND);
  // Test runners print "PASS: name", and grep prints "/etc/passwd:line".
  return groups.sign !== ":" || !(name.text === "PASS" || follows(/(?<=\w\/)\w/y));
}

/** A type or an anchor before a YAML value. */
const YAML_PROPERTY = /(?:!!(?:str|binary)|&(?!mut )[A-Za-z_-]{1,60}) (?![=|])/y;

function valueAfter(text: string, name: Name, separator: RegExpExecArray): Span | null {
  const afterSeparator = name.end + separator[0].length;
  const start = separator[0] === ": " ? endOf(YAML_PROPERTY, text, afterSeparator) : afterSeparator;
  if (separator.groups?.tag) return elementText(text, name.kind, start);

  // A formatter puts a long string on a line of its own. After YAML's `name:`, that line would be the next key.
  const mayWrap = /["'=]/.test(separator[0]);
  const quoted = quotedValue(text, name.kind, mayWrap ? endOf(/\r?\n[ \t]{1,60}/y, text, start) : start, separator[0]);
  if (quoted !== undefined) return quoted;
  if (matchAt(/[|>][+-]?\r?\n/y, text, start)) return blockScalar(text, name.kind, start);
  if (separator[0].trim() === ":" && matchAt(/\r?\n/y, text, start)) return scalarsBelow(text, name, start);
  if (isHeader(name) && !separator.groups?.space) return headerValue(text, name, start);
  return unquotedValue(text, name, start, jointOf(separator));
}

function isHeader({ kind }: Name): boolean {
  return kind === "authorization" || kind === "cookie";
}

function jointOf({ 0: separator, groups = {} }: RegExpExecArray): Joint {
  if (groups.space) return groups.verb ? "sentence" : "argument";
  if ((groups.sign ?? ":") === ":") return separator === ":" ? "terse" : "colon";
  return separator === "=" ? "tight" : "spaced";
}
