import { fieldValue } from "./assignments.ts";
import { indentOf } from "./maps.ts";
import { type Kind, kindOf } from "./names.ts";
import { matchAt, type Rule } from "./rule.ts";

const NAME = "(?:name|key|variable)";
export const VALUE_FIELD = /^(?:parameter|output|option|string)?_?value$/i;
const NAME_FIELD = new RegExp(`${NAME}$`, "i");
const SECRET_FLAG = "(?:secret|sensitive|masked|secured)";
const SECRET_TYPE = "(?:secure_?string|secret(?:_text)?|sensitive)";
/** Azure Key Vault's records are told by their address. */
const VAULT_ADDRESS = "vault.azure.net/secrets/";
const MARK = new RegExp(`^(?:(?:is_?)?${SECRET_FLAG}=true$|type=${SECRET_TYPE}$|id=[^/]*//[^/]*${VAULT_ADDRESS})`, "i");

/** What one field of a record says of the record's value: by naming it, or by marking it as secret. */
export function kindFromField(key: string, value: string): Kind | null {
  if (MARK.test(`${key}=${value}`)) return "password";
  return NAME_FIELD.test(key) && /^[\w./:@-]+$/.test(value) ? kindOf(value) : null;
}

/** The value of a record whose name or type says that it is secret, in whatever order its fields are written. */
export function recordRule(): Rule {
  const joint = String.raw`\\{0,64}["']?(?:\s|\\+[nrt]){0,40}[:=|](?:\s|\\+[nrt]){0,40}\\{0,64}["']?`;
  const named = new RegExp(String.raw`${NAME}${joint}([\w./:@-]{1,120})`, "iy");
  const marked = new RegExp(`${SECRET_FLAG}${joint}true|(?<=type${joint})${SECRET_TYPE}(?!\\w)|${VAULT_ADDRESS}`, "iy");
  const kindAt = (text: string, start: number): Kind | null => {
    const name = matchAt(named, text, start)?.[1];
    return name ? kindOf(name) : matchAt(marked, text, start) && "password";
  };
  return {
    needles: ["name", "key", "variable", "secret", "secure", "sensitive", "masked", "vault."],
    suspects: (json, start) => kindAt(json, start) !== null,
    find(text, start) {
      const kind = kindAt(text, start);
      if (!kind) return null;
      const from = Math.max(0, start - REACH);
      const found = valueKey(text.slice(from, start + REACH), start - from);
      return found < 0 ? null : fieldValue(text, kind, from + found);
    },
  };
}

const REACH = 1200;
const MAX_LINES = 24;

/** Where the key of the value ends, in the record that has a key at `at`; -1 if it has none. */
function valueKey(text: string, at: number): number {
  const lineStart = text.lastIndexOf("\n", at) + 1;
  // A record on one line starts at the nearest brace that is still open.
  const record = /\{(?:[^{}]|\{[^{}]*\})*$/.exec(text.slice(lineStart, at));
  return record ? inBraces(text, lineStart + record.index + 1) : inLines(text, lineStart);
}

function inBraces(text: string, start: number): number {
  const token = /[{}]|(?<=[\s"',{])\w{0,12}value(?=\\*["']? ?[:=])/gi;
  let depth = 0;
  for (let match = matchAt(token, text, start); match && depth >= 0; match = token.exec(text)) {
    if (match[0].length === 1) depth += match[0] === "{" ? 1 : -1;
    else if (depth === 0 && VALUE_FIELD.test(match[0])) return token.lastIndex;
  }
  return -1;
}

/** A record's fields are the lines that start in one column, from a dash or a blank line to the next. */
function inLines(text: string, own: number): number {
  const lineAt = (start: number): string => matchAt(/.*/y, text, start)?.[0] ?? "";
  const column = indentOf(lineAt(own));
  for (const isDown of [true, false]) {
    for (let start = own, count = 0; count < MAX_LINES; count++) {
      const line = lineAt(start);
      const indent = indentOf(line);
      const isFirst = indent === column && line.endsWith("- ", indent);
      if (indent < column || indent === line.length || (isFirst && start > own)) break;
      const [key = "", name = ""] = matchAt(/[|"' ]*(\w+)(?=["']? *[:=|])/y, line, indent) ?? [];
      if (indent === column && VALUE_FIELD.test(name)) return start + indent + key.length;
      if (!isDown && (isFirst || start === 0)) break;
      start = (isDown ? text.indexOf("\n", start) : text.lastIndexOf("\n", start - 2)) + 1;
      if (isDown && start === 0) break;
    }
  }
  return -1;
}
