import { matchAt, type Rule } from "./rule.ts";
import { isPlaceholder } from "./values.ts";

const LOOK_BACK = 300;

/** A secret that only its command gives away: the last group of `shape` to match, if `command` is found on the line before it. */
function argument(needles: string[], shape: RegExp, command?: RegExp): Rule {
  const follows = (text: string, start: number): boolean =>
    command?.test(text.slice(Math.max(0, start - LOOK_BACK), start + 1)) ?? true;
  return {
    needles,
    find(text, start) {
      const match = matchAt(shape, text, start);
      const secret = match?.findLast((group) => group !== undefined);
      if (!match || !secret || isPlaceholder(secret) || !follows(text, start)) return null;
      const end = start + match[0].length;
      return { start: end - secret.length, end };
    },
  };
}

export function commandRules(): Rule[] {
  const value = String.raw`(?:\\*"([^"\\\n]{1,200})(?=\\*")|'([^'\n]{1,200})(?=')|([^\s"'\\-][^\s"'\\]{0,200}))`;
  const after = (flag: string): RegExp => new RegExp(flag + value, "y");
  // The rest of one command: no pipe, no separator, and no line break unless a backslash continues the line.
  const within = (names: string): RegExp => new RegExp(String.raw`(?:${names}) (?:[^\n|;&]|\\\n|&(?=\w))*$`);
  return [
    argument([" -u", " --user"], / (?:-u ?|--user[ =])\\*["']?[^\s:"']{1,100}:([^\s"'\\]{1,200})/y, within("curl")),
    argument([" -p"], after(" -p"), within(String.raw`mysql\w{0,6}|mariadb(?:-\w{1,6})?`)),
    argument([" -p"], after(" -p ?"), /sshpass $/),
    argument([" -p"], after(" -p "), within("(?:docker|podman|az|registry) login|mongo(?:sh|dump|restore)")),
    argument([" -b "], after(" -b (?=.{1,60}=)"), within("curl")),
    argument(["oracle:thin:"], /oracle:thin:\w{1,60}\/([^\s"\\]{1,200})(?=@)/y),
    argument([" -a "], after(" -a "), within("redis-cli")),
    argument([" -w "], after(" -w "), within("add-(?:generic|internet)-password")),
    argument(["convertto-securestring "], /convertto-securestring (?:-\w+ ){0,3}\\*["']([^"'\\\n]{1,200})/iy),
    argument(["identified by "], /identified by \\*["']([^"'\\\n]{1,200})/iy),
    argument(["password '"], /password '([^'\n]{1,200})(?=')/iy, /(?:user|role|with|login|encrypted) [^\n;]{0,80}$/i),
    argument(
      ["password "],
      /password ([^\s"'\\]{1,200})/y,
      /(?:machine \S{1,100}|default)(?:\s|\\n){1,20}login \S{1,100}(?:\s|\\n){1,20}p$/,
    ),
  ];
}
