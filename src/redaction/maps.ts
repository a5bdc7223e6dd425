import { matchAt, type Rule, type Span } from "./rule.ts";
import { isCode } from "./unquoted.ts";
import { isLiteral, isProse } from "./values.ts";

/** Kubernetes keeps a secret's plain values in `stringData`. */
export const SECRET_MAP = /^(?:[\w.-]*secrets|stringData)$/i;

/** Compose files, workflows and schemas have a `secrets` that only says where they are, and what for. */
const DESCRIBES =
  /^(?:\$.*|description|title|label|environment|env|source|target|driver|provider|backend|engine|region|mode|format|pattern|version|kind|namespace|[ug]id)$|(?:^|[_.-])(?:name|file|path|dir|type|ref|arn|from|at|time)$/i;

/** Whether this member of a map of secrets is one. In a list, the members are the fields of one secret's record. */
export function isSecretMember(key: string, value: string, isListed: boolean): boolean {
  if (isListed ? !/value$/i.test(key) : DESCRIBES.test(key.replace(/(?<=[a-z])(?=[A-Z])/g, "_"))) return false;
  const isText = isProse(value) || /^[A-Z][a-z]+ [a-z]|^Secrets?$/.test(value);
  return isLiteral(value) && !isText && !/^(?:[A-Z]+(?:_[A-Z]+)+$|arn:|projects\/)/.test(value);
}

const OPENING =
  /(?:secrets|stringData)(?:\\*["'`]\]?)?(?:(?:: ?[\w<>[\], ]{1,40})? {0,20}(?:=>|:=|[:=]) ?| )(?:(?:map\[string\]string|dict)?(?<brace>[{[(])|(?<=: ?)(?=\r?\n|\\+[nr]))|(?<=\[[\w.]{0,40})secrets(?<section>\])(?=\r?\n|\\+[nr])/iy;
const NEXT_OPENING = new RegExp(OPENING.source, "gi");

/** The values of a map called `secrets`: in braces, in a YAML block, or in a section of a TOML or INI file. */
export const secretMapRule: Rule = {
  needles: ["secrets", "stringdata", "lease_id"],
  // Parsed JSON may have any space around its colon.
  suspects: (json, start, end) =>
    matchAt(OPENING, json, start) !== null || matchAt(/\\*"(?:\s|\\+[nrt]){0,200}:/y, json, end) !== null,
  find(text, start) {
    const { 0: opening, groups = {} } = matchAt(OPENING, text, start) ?? {};
    if (!opening || / [[(]$/.test(opening.replace(/[:=>] /, ""))) return null;
    const from = start + opening.length;
    // The next map reads on from there, so no text is read twice.
    const body = text.slice(from, matchAt(NEXT_OPENING, text, from)?.index);
    // Python ends a line with `secrets:` too, but in YAML the key stands alone.
    const lead = matchAt(/(?<=^((?: {0,9}\d{1,9}[→\t])?[ +-]{0,80})["']?(?:\w[\w.-]{0,60})?)/my, text, start)?.[1];
    const indent = groups.section ? -1 : (lead?.length ?? Number.POSITIVE_INFINITY);
    const spans = groups.brace
      ? inBraces(body, groups.brace === "[" && !opening.includes("=>"))
      : inLines(body, indent);
    return spans.map((span) => ({ start: from + span.start, end: from + span.end }));
  },
};

/** The width of what a listing, a diff and YAML put before a line's first key. */
export function indentOf(line: string): number {
  return /^(?: *\d+[→\t])?[ \t+-]*/.exec(line)?.[0].length ?? 0;
}

const MEMBER =
  /(?<![\w.$-])([\w.$-]{1,120})\\*["']? {0,40}(?:=>|[:=]) {0,40}(?:(\\?["'`])((?:\\.|[^\\\n]){0,4096}?)\2|([^\s"'`\\,{}[\]()]{1,4096})(?=[\s,}]|$))/;

/** An unquoted word may be code, unless the file is one of settings. */
function secretIn(member: RegExpExecArray, isListed: boolean, isSetting: boolean): Span[] {
  const [whole, key = "", quote = "", quoted, word = ""] = member;
  const value = quoted ?? word;
  const isPlain = !quote && (isCode(key, "colon", word, "") || !(isSetting || /\d/.test(word)) || /^[*&!]/.test(word));
  const end = member.index + whole.length - quote.length;
  return !isPlain && isSecretMember(key, value, isListed) ? [{ start: end - value.length, end }] : [];
}

function inBraces(body: string, isListed: boolean): Span[] {
  const spans: Span[] = [];
  let depth = 0;
  for (const token of body.matchAll(new RegExp(`${MEMBER.source}|[{}[\\]()]`, "g"))) {
    if (token[1]) spans.push(...secretIn(token, isListed, false));
    else depth += "{[(".includes(token[0]) ? 1 : -1;
    if (depth < 0) return spans;
  }
  // A bracket that never closes was prose, or a cut; only the nearest members are taken for the map's.
  return spans.filter(({ start }) => start < 2000);
}

/** The lines that are indented further than `indent`, or with none, those up to the next section. */
function inLines(body: string, indent: number): Span[] {
  const spans: Span[] = [];
  let isListed: boolean | undefined;
  for (const { 0: line, index } of body.matchAll(/.+/g)) {
    const column = indentOf(line);
    const rest = line.slice(column).replace(/ #.*|\s$/, "");
    if (rest === "" || rest.startsWith("#")) continue;
    if (column <= indent || (indent < 0 && !/^["']?[\w.-]+["']? *=/.test(rest))) break;
    isListed ??= line.slice(0, column).endsWith("- ");
    const member = MEMBER.exec(rest);
    // More after the value makes it a sentence, or code.
    if (!member || member.index > 1 || member.index + member[0].length < rest.length) continue;
    member.index += index + column;
    spans.push(...secretIn(member, isListed, true));
  }
  return spans;
}
