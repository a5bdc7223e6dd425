import { isEnvironmentName, type Name } from "./names.ts";
import { endOf, matchAt, type Span } from "./rule.ts";
import { headAt, isProse, secretStart } from "./values.ts";

/** What stands between the name and the value: `a=b`, `a = b`, `a: b`, `a:b`, `--a b` or `a is b`. */
export type Joint = "tight" | "spaced" | "colon" | "terse" | "argument" | "sentence";

/** A value with no quotes. Settings files, source code and prose all look like this, and only the first hold secrets. */
export function unquotedValue(text: string, name: Name, start: number, joint: Joint): Span | null {
  const head = headAt(text, start);
  const word = head.slice(0, endOfWord(head, 0));
  const rest = head.slice(word.length);
  if (joint === "sentence" && !/\d/.test(word)) return null;
  if (joint === "argument" && (/^(?:-|(?:[A-Z_]+|flags?|options?|arguments?|and)$)/.test(word) || isProse(`${word} `)))
    return null;
  if (isHarmless(name, joint, word, rest)) return null;

  const isSeveralWords =
    (joint === "colon" || joint === "spaced") && /^[A-Za-z'-]+,?$/.test(word) && /^ [^\s#]/.test(rest);
  if (!isSeveralWords) return { start, end: endOfWord(text, start) };
  // They are a passphrase on a line of a settings file, and a sentence anywhere else.
  const [line = ""] = head.split(/[\n"\\]/, 1);
  const startsLine = /^[a-z]/.test(name.text) && matchAt(/(?<=(?:^|\n)[ \t]{0,40})/y, text, name.start) !== null;
  const isSetting = (startsLine || isEnvironmentName(name.text)) && !isProse(line) && !/[(=]/.test(line);
  return isSetting ? { start, end: endOf(/[^\r\n"\\]*/y, text, start) } : null;
}

/** For undecoded JSON: whether the value is a word with no escape in it that `unquotedValue` would pass. Code is full of these. */
export function isPlainlyHarmless(json: string, name: Name, start: number, joint: Joint): boolean {
  const plain = matchAt(/[A-Za-z_$][\w$.()[\]<>,;:]{0,80}(?= |\\n)/y, json, start)?.[0];
  if (!plain) return false;
  const head = json.slice(start, start + plain.length + 40);
  const word = head.slice(0, endOfWord(head, 0));
  return isHarmless(name, joint, word, head.slice(word.length));
}

function isHarmless(name: Name, joint: Joint, word: string, rest: string): boolean {
  return secretStart(name.kind, word) < 0 || isCode(name.text, joint, word, rest);
}

/** At a space, a closing quote, an escaped line break, or where the next parameter or field begins. */
export function endOfWord(text: string, start: number): number {
  const stop = /\s|["'`](?![A-Za-z0-9])|\\[nrt"'\\]|[&,](?=[\w.-]{1,30}=|&|\\?["'])|;(?=[\w .-]{1,30}=)|<\//g;
  stop.lastIndex = start;
  let end = stop.exec(text)?.index ?? text.length;
  while (end > start && ",;:)}".includes(text.charAt(end - 1))) end--;
  return end;
}

const CALL_OR_INDEX =
  /^(?:[{[(|>]|[&*!]*[A-Za-z_$@][\w$]*(?:(?:[?!]?\.|::|->)[#\w$]+)*!?[(<[](?:[\w$"'`\\)\]&*{.[:!/-]|$))/;
const MEMBER = /^[&*!]*(?:[A-Za-z_$]+\d{0,2}(?:[?!]?\.|::|->))+[#A-Za-z_$]+\d{0,2}!?$/;
const WELL_KNOWN_OBJECT = /^(?:this|self|process|os|config|settings|args|env)\./;
const TYPE_NAME = /^[A-Z]\w*(?:Str|String|Type|Field|Buffer|Array|Like|Object|Token|Key|Options|Provider)$/;
const SECRET_VARIABLE =
  /^(?:[a-z]\w*(?:Password|Token|Key|Secret)|\w+_(?:password|token|key|secret|PASSWORD|TOKEN|KEY|SECRET))$/;

/** Whether a word is an expression, a variable or a type, rather than a literal. `rest` is what follows it. */
export function isCode(name: string, joint: Joint, word: string, rest: string): boolean {
  // A small number, a regular expression, or a line that continues
  if (/^(?:-?\d{1,3}$|\/[[^(]|\\$)/.test(word)) return true;
  const isArgument = /^[,)]/.test(rest);
  const isSetting = joint === "tight" && isEnvironmentName(name) && !isArgument;
  if (CALL_OR_INDEX.test(word)) return !looksGenerated(word) && !(isSetting && /\d/.test(word));

  const isTight = joint === "tight" || joint === "argument";
  if (MEMBER.test(word)) return !isTight || isArgument || WELL_KNOWN_OBJECT.test(word);
  if (joint === "terse" && /^[\w$.!]+(?:$|[,)}][\w$]+:)/.test(word) && !/^[^,)}]*\d/.test(word)) return true;
  if (!/^[&*!]*[A-Za-z_$]+\??$/.test(word)) return false;
  if (WELL_KNOWN_OBJECT.test(name) && joint === "spaced") return true;
  if (isTight) return !isSetting && (isArgument || word === name);
  if (/^(?:[,;)}]| [-+|&?=:}])/.test(rest) || /^(?:await|new|typeof|async|function|lambda|yield|not|&mut)$/.test(word))
    return true;
  return TYPE_NAME.test(word) || (joint === "spaced" && SECRET_VARIABLE.test(word));
}

/** A generated password may open like a call, but no call mixes in these characters outside quotes. */
function looksGenerated(word: string): boolean {
  return /^.[^"'`]*?(?<!\.)[#%^~@]/.test(word) && /\d/.test(word);
}
