import { endOf, matchAt, type Rule } from "./rule.ts";

const HEADER = /-{4,5} ?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}/y;

// Between the lines of a key: line breaks, real or escaped, and what a listing, a diff, a comment or code adds to them.
const GAP = String.raw`(?:\\{1,32}[nrt"]|\d{1,6}(?=[\t→:|]|\\{1,32}t)|[\s→:|"',+>#*\\]|-(?!---)){0,80}`;
const FIELD = String.raw`(?:Proc-Type|DEK-Info|Version|Comment): [^\r\n\\]{1,100}`;
const FOOTER = "-{4,6} ?END [A-Z0-9 ]{0,50}-{4,5}";

/** PEM, OpenSSH and PGP private keys, with or without their end. A header that no key follows is left alone. */
export function privateKeyRule(): Rule {
  // The look-aheads make a gap atomic, so that a failure does not try every way to split it.
  const gap = (group: number): string => `(?=(${GAP}))\\${group}`;
  const line = new RegExp(`${gap(1)}(?:${FIELD}|(?:[A-Za-z0-9+/=]|\\\\/){16,4096})`, "y");
  const ending = new RegExp(`(?:${gap(1)}[A-Za-z0-9+/=.]{1,15}(?![A-Za-z0-9+/=.])){0,8}${gap(2)}${FOOTER}`, "y");
  const remainder = /[A-Za-z0-9+/=]*/y;
  return {
    needles: ["-begin ", "- begin "],
    suspects: (json, _start, end) => matchAt(/[A-Z0-9 ]{0,30}PRIVATE KEY/y, json, end) !== null,
    find(text, needle) {
      const start = text[needle - 4] === "-" ? needle - 4 : needle - 3;
      const body = start >= 0 ? endOf(HEADER, text, start) : start;
      if (body === start) return null;
      let end = body;
      for (let next = endOf(line, text, end); next > end; next = endOf(line, text, end)) {
        end = endOf(remainder, text, next);
      }
      end = endOf(ending, text, end);
      // Code that only names the two markers has no key between them.
      return end - body > 400 || /[A-Za-z0-9+/]{8}/.test(text.slice(body, end)) ? { start, end } : null;
    },
  };
}

/** For a key that is kept as an array of lines, as a patch is. */
export function opensPrivateKey(line: string): boolean {
  return line.length < 200 && /BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}\s*$/.test(line);
}

export function continuesPrivateKey(line: string): boolean {
  return (
    line.length < 200 && /^[\s+-]{0,40}(?:[A-Za-z0-9+/=]*|(?:Proc-Type|DEK-Info|Version|Comment): .*)\s?$/.test(line)
  );
}
