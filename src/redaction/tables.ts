import { kindOf, NAME_NEEDLES } from "./names.ts";
import { looksRandom, matchAt, type Rule, type Span } from "./rule.ts";
import { isCode } from "./unquoted.ts";
import { isLiteral, isProse, secretStart } from "./values.ts";

const VALUE_HEADING = /(?<=(?:[|│┃\t]|\\t| {2}) ?(?:[a-z]{1,12} ?)?)value(?= ?(?:[|│┃\t\r\n]|\\+[trn]| {2}))/iy;
const MAX_HEADER = 400;

/** In a table with a column of names and a column of values, the values of the secret names. */
export const tableRule: Rule = {
  needles: ["value"],
  suspects: (json, start) => matchAt(VALUE_HEADING, json, start) !== null,
  find(text, at) {
    if (!matchAt(VALUE_HEADING, text, at)) return null;
    const before = text.slice(Math.max(0, at - MAX_HEADER), at);
    const start = at - before.length + before.lastIndexOf("\n") + 1;
    const header = matchAt(/.{1,800}/y, text, start)?.[0] ?? "";
    const headings = cellsOf(header);
    const name = headings.find((cell) => /(?:name|key|variable|secret|setting|parameter)$/i.test(cell.text));
    const value = headings.find((cell) => /value$/i.test(cell.text));
    if (!name || !value || start + value.end !== at + "value".length) return null;
    // Vault prints a secret's contents under this heading.
    const isAllSecret = /= Data =+\s*$/.test(text.slice(Math.max(0, start - 40), start));
    const spans: Span[] = [];
    const line = /\r?\n(.{1,8192})/y;
    for (let row = matchAt(line, text, start + header.length); row?.[1]; row = line.exec(text)) {
      if (!/[\p{L}\p{N}]/u.test(row[1])) continue;
      const cells = cellsOf(row[1]);
      // The next header reads on from there, so no text is read twice.
      if (cells.length < 2 || cells.some(({ text }) => /^[a-z ]{0,13}value$/i.test(text))) break;
      const under = (heading: Cell): Cell | undefined =>
        /[|│┃\t]/.test(header) ? cells[headings.indexOf(heading)] : cells.find(({ end }) => end > heading.start);
      const isSecret = isAllSecret || row[1].includes("SecureString");
      const kind = isSecret ? "password" : kindOf(under(name)?.text.replace(/^.* .*/, "") ?? "");
      const cell = under(value);
      if (!kind || !cell || !isLiteral(cell.text) || isProse(cell.text) || NO_VALUE.test(cell.text)) continue;
      const offset = line.lastIndex - row[1].length;
      if (secretStart(kind, cell.text) >= 0) spans.push({ start: offset + cell.start, end: offset + cell.end });
    }
    return spans;
  },
};

const NO_VALUE = /^(?:\(|(?:encrypted|sensitive|secret|n\/a|set|unset|missing)$)/i;

type Cell = Span & { text: string };

/** Cells are set apart by bars, else by tabs, else by two spaces. */
function cellsOf(line: string): Cell[] {
  const cell = /^\s*[|│┃]| [|│┃] /.test(line)
    ? /[^|│┃]+/g
    : line.includes("\t")
      ? /[^\t]+|(?<=\t)(?=\t)/g
      : /(?:\S| (?=\S))+/g;
  return [...line.matchAll(cell)].map(({ 0: padded, index }) => {
    const text = padded.trim().replace(/^`(.*)`$/, "$1");
    const start = index + padded.indexOf(text);
    return { text, start, end: start + text.length };
  });
}

const NAME_AND_GAP = /[\w./:-]{1,32}(?: {0,80}(?:[|│\t]|\\+t)| {2})/y;
const ROW =
  /(?<=(?:^|\n)[|│ ]{0,8}([\w./:-]{0,120}))([\w./:-]{0,120})(?: {0,80}[|│\t] {0,80}| {2,80})([^\s|│]{1,4096})(?=[ |│]{0,200}(?:\r?\n|$))/y;

/** With no header, as `--output text` and `tsv` print: a line of just a secret name and its value. */
export const rowRule: Rule = {
  needles: NAME_NEEDLES,
  suspects: (json, start) => matchAt(NAME_AND_GAP, json, start) !== null,
  find(text, start) {
    if (!matchAt(NAME_AND_GAP, text, start)) return null;
    const [row, head = "", tail = "", value = ""] = matchAt(ROW, text, start) ?? [];
    const kind = row && kindOf(head + tail);
    if (!kind || secretStart(kind, value) < 0 || isCode(head + tail, "colon", value, "")) return null;
    // Lists of secrets have a date or a type in that place.
    const isValue = looksRandom(value) || (/\d/.test(value) && /[a-z]{2}/.test(value) && !/^[\d`]|\./.test(value));
    return isValue ? { start: start + row.length - value.length, end: start + row.length } : null;
  },
};

/** AWS prints a parameter's value in the column after its type. */
export const secureStringRule: Rule = {
  needles: ["securestring"],
  suspects: () => true,
  find(text, _start, end) {
    const [gap, value] =
      matchAt(
        /(?<=\t\w{12})\t([^\t\r\n]{1,4096})|(?<=\| {0,9}\w{12}) {0,80}\| {1,80}([^\s|]{1,4096})/y,
        text,
        end,
      )?.filter(Boolean) ?? [];
    return gap && value && isLiteral(value) && !/^\d{4}-\d\d-/.test(value)
      ? { start: end + gap.length - value.length, end: end + gap.length }
      : null;
  },
};
