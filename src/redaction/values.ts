import type { Kind } from "./names.ts";
import { looksRandom } from "./rule.ts";

/** A value is judged by this much of its start. */
export const HEAD_LENGTH = 200;

const REFERENCE =
  /^(?:\$[A-Za-z_]\w*$|\$\d$|\$[{(]|[#%]?\{[\w{ .[\]'"]*(?:\}|$)|%\(?\w*\)?[sdvq%]$|<[\w %=/.-]*(?:>|$)|\$env:|op:\/\/|-{4,5} ?BEGIN)/;
const BLANKED = /^(?:[*xX•.…_:-]*|\[?(?:redacted|omitted|masked|hidden|filtered)\]?)$/i;
const KEYWORD_OR_TYPE =
  /^&?(?:true|false|yes|no|on|off|null|nil|none|undefined|required|optional|string|str|text|bytes|bool|boolean|int|number|any|unknown|object|varchar|write|read|inherit)$/i;
const PATH = /^(?:[.~]{0,2}\/[a-z0-9_./-]*|\/(?:home|Users|tmp|var|etc|run)\/.*)$/;
const COMMON_WORD = /\b(?:the|an?|of|for|to|is|was|be|if|or|not|must|your|please|that|with|from|has)\b/i;

export function headAt(text: string, start: number): string {
  return text.slice(start, start + HEAD_LENGTH);
}

/** Stands for a secret without being one: a variable, a template, asterisks. */
export function isPlaceholder(value: string): boolean {
  return REFERENCE.test(value) || BLANKED.test(value);
}

/** For a value that its place shows to be secret: whether it is one, and no reference to one, switch or answer to a prompt. */
export function isLiteral(value: string): boolean {
  const head = headAt(value, 0).replace(/\\n$/, "");
  const isOther =
    /^(?:\W*$|\d{1,3}$|[yn]$|@[\w./-]+\.\w+$|fileb?:|`|(?:\$\w+\W?)+$)/i.test(head) && !/[^\0-\x7f]{3}/.test(head);
  return !isOther && !isPlaceholder(head) && !KEYWORD_OR_TYPE.test(head) && !PATH.test(head);
}

export function isProse(value: string): boolean {
  return value.includes(" ") && COMMON_WORD.test(value);
}

/** Where the secret starts in a literal value under a name of this kind; -1 if the value is none. */
export function secretStart(kind: Kind, value: string): number {
  const head = headAt(value, 0);
  if (isPlaceholder(head) || KEYWORD_OR_TYPE.test(head) || PATH.test(head)) return -1;
  switch (kind) {
    case "password":
      // A label or a message, in a form or a translation file.
      return /^[A-Z][a-z]* /.test(head) && (isProse(head) || / password/i.test(head)) ? -1 : 0;
    case "pass":
      return isTokenLike(head) || /^(?=.*\d)[A-Za-z]\S{4,}$/.test(head) ? 0 : -1;
    case "token":
      return isTokenLike(head) ? 0 : -1;
    case "key":
      return /^[\w+/=:.-]+$/.test(head) && looksRandom(head) ? 0 : -1;
    case "cookie":
      return /^[\w.%-]+=[^\s=>]/.test(head) || isTokenLike(head) ? 0 : -1;
    case "authorization": {
      const scheme = /^(?:bearer|basic|token|digest|negotiate|ntlm|oauth|bot|api-?key|key|ssws|aws4-[\w-]+) +/i.exec(
        head,
      )?.[0];
      if (!scheme) return isTokenLike(head.replace(/^[\w-]+ /, "")) ? 0 : -1;
      const credentials = head.slice(scheme.length);
      return isPlaceholder(credentials) || /^(?:tokens?|auth\w*)\b(?![=_-])/.test(credentials) ? -1 : scheme.length;
    }
  }
}

function isTokenLike(value: string): boolean {
  if (value.length < 8 || /\s|^https?:\/\//.test(value)) return false;
  return (
    /[\d:!@#+=]|^[a-z]{12,}$/.test(value) ||
    (/[A-Za-z]{20}/.test(value) && !/^[A-Za-z][a-z]+(?:[A-Z][a-z]+)+$/.test(value))
  );
}
