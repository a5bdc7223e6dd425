import { kindOf } from "./names.ts";
import { endOf, looksRandom, matchAt, type Rule, type Span } from "./rule.ts";
import { contentOf, inputOf, REACH, substituted, type Word, wordsFrom } from "./shell.ts";
import { isLiteral, isProse, secretStart } from "./values.ts";

/** Commands are known by their noun and verb, whatever the program. Each form starts at a needle. */
function storePattern(): RegExp {
  const verb =
    "(?: --?[a-z]{1,20}[ =][\\w./-]{1,100}){0,3}(?: --|[ :])(?:set|put|add|create|update|import|bulk|push|store|write)";
  const secrets = [
    `secrets?(?:-tool|[ :]versions?)?${verb}`,
    "(?<=(?:create|put|update|set|store)-)secret(?:-value)?",
    "(?<=create )secret generic",
    "(?<=(?:vault|bao) )kv (?:put|patch)",
    "vault write(?= (?:secret|kv|cubbyhole))",
  ];
  const settings = [`(?<= )(?:env|variables?|vars)${verb}`, "config(?::set|:add| set)", "put-parameter", "vault write"];
  const readers = [
    "(?<=(?:password|token|key|secret)(?:-from)?)-stdin",
    "--with-(?:token|api-key)",
    "(?<=[a-z] )login",
    "(?<!/)passwd",
    "pass(?:word|phrase)-(?:fd[ =]0|file[ =](?:-|/dev/stdin))",
    "sudo -S|pass insert|keyring set|encrypt_string|kubeseal|creds encrypt",
  ];
  const forms = `(?<secrets>${secrets.join("|")})|(?<settings>${settings.join("|")})|${readers.join("|")}`;
  return new RegExp(`(?:${forms})(?![\\w.:=/(-])`, "y");
}

/** What is given to a command that stores a secret or signs in: on its standard input, by a flag, or after a name. */
export function storeRule(): Rule {
  const store = storePattern();
  return {
    needles:
      "secret,kv p,vault w,env ,env:,variable,vars,config:,config s,put-param,-stdin,--with-,login,pass,sudo -,keyring,encrypt_,kubeseal,creds e".split(
        ",",
      ),
    suspects: (json, start) => matchAt(store, json, start) !== null,
    find(text, start) {
      const { 0: command, groups = {} } = matchAt(store, text, start) ?? {};
      if (!command) return null;
      const end = start + command.length;
      // The next such command reads on from where it starts.
      const words = wordsFrom(text, end, end + REACH, store);
      const isSure = !groups.settings || words.some(({ text }) => SECRET_SWITCH.test(text));
      const input = inputOf(text, start, words).map(withoutName);
      const name = words.find(({ text }) => /^["']?[\w/]/.test(text))?.text ?? "";
      const isPiped = (value: string): boolean => isSure || !!kindOf(name) || secretStart("token", value) >= 0;
      return [
        ...input.filter((word) => isWrittenOut(word) && isPiped(word.text)),
        ...(groups.secrets || groups.settings ? argumentsOf(words, /(?:set|put|add)$/.test(command), isSure) : []),
      ];
    },
  };
}

const SECRET_SWITCH = /^(?:--(?:secret|sensitive|masked)|(?:--type=)?["']?SecureString["']?|--visibility=secret)$/;
const SWITCH = /^-(?:[yfgq-]|-(?:no-.*|secret|sensitive|masked|force|yes|global|silent|prod|path|overwrite))$/;
const VALUE_FLAG = /^-(?:b|v$|-(?:body|data|text|plaintext|payload|(?:[a-z]+-)?value|secret-(?:string|binary))(?:=|$))/;
/** Their `name=value` is about the secret. */
const LABEL_FLAG = /^--(?:[a-z-]*(?:label|tag|annotation|file)s?|description|query)(?:=|$)/;

function argumentsOf(words: Word[], takesPair: boolean, isSure: boolean): Span[] {
  const values: [name: string, value: Word][] = [];
  const positional: Word[] = [];
  let [flag, name] = ["", ""];
  for (const word of words) {
    const isFlag = /^(?:-|\d?[<>])/.test(word.text);
    if (isFlag) flag = word.text;
    const skipped = isFlag ? endOf(/--[\w-]+=|-b(?=.)/y, flag, 0) : 0;
    if (isFlag && skipped === 0) continue;
    const content = contentOf(word, skipped);
    const assigned = /^[\w./:-]+=(?!=|$)/.exec(content.text)?.[0];
    if (VALUE_FLAG.test(flag)) values.push(["", content]);
    else if (/^--(?:name|key)\b/.test(flag)) name = content.text;
    else if (assigned && !LABEL_FLAG.test(flag)) values.push([assigned, contentOf(content, assigned.length)]);
    else if (flag === "" || SWITCH.test(flag)) positional.push(word);
    flag = "";
  }
  const [first, second] = positional;
  name ||= first ? contentOf(first).text : "";
  if (takesPair && second && values.length === 0 && isPair(name, second.text, positional.length === 2)) {
    values.push([name, contentOf(second)]);
  }
  return values
    .flatMap(([own, value]) => substituted(value).map((word) => [own, word] as const))
    .filter(([own, value]) => isWrittenOut(value) && (isSure || isSecretSetting(own || name, value.text)))
    .map(([, value]) => value);
}

/** A variable in capitals may be in quotes within quotes, where it is one after all. */
function isWrittenOut({ text, isVerbatim }: Word): boolean {
  return isLiteral(isVerbatim ? text.replace(/^\$(?=\w*[a-z])/, "") : text);
}

/** `secret set NAME VALUE`, and not a sentence that has those words. */
function isPair(name: string, value: string, isLast: boolean): boolean {
  if (isProse(`${name} `) && /^[a-z]+$/.test(name)) return false;
  if (/^\\?["']/.test(value) || secretStart("token", value) >= 0) return true;
  return isLast && !/^[a-z]+$/.test(name) && !/[.,:]$|^(?:production|preview|development|staging)$/.test(value);
}

/** A store of settings holds harmless ones too. */
function isSecretSetting(name: string, value: string): boolean {
  const kind = kindOf(name.replace(/=$/, ""));
  if (kind && secretStart(kind, value) >= 0) return true;
  return !/\s|:\/\//.test(value) && (looksRandom(value) || /^(?=.*\d)(?=.*[a-z])(?=.*[A-Z]).{8}/.test(value));
}

/** Input may be a list of `NAME=value` or `"name": "value"`. */
function withoutName(word: Word): Word {
  const skipped = endOf(/(?:export )?[A-Z][A-Z\d_]*=(?!=|$)|"[\w.-]+": ?/y, word.text, 0);
  return skipped > 0 ? contentOf({ ...word, text: word.text.replace(/(?<="),$/, "") }, skipped) : word;
}
