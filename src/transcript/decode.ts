import { isUtf8 } from "node:buffer";
import { parseJson } from "../base/json.ts";
import { decodeText } from "../base/text.ts";

/** The longest line that is sent whole, not counting its terminator or a BOM. */
export const MAX_LINE_BYTES = 15 * 1024 * 1024;

/** The longest line that is worth reading: a BOM and a CR may still come off it. */
export const MAX_RAW_LINE_BYTES = MAX_LINE_BYTES + 4;

export interface Decoded {
  /** Empty for a blank line. */
  text: string;
  bytes: number;
  /** The size of fragments that lay beside a whole record and were left out. */
  tornBytes: number;
}

const CR = 0x0d;

/** One physical line, without its LF, as text. Invalid UTF-8 becomes U+FFFD, so the text is always well formed. */
export function decodeLine(raw: Buffer): Decoded {
  const start = raw[0] === 0xef && raw[1] === 0xbb && raw[2] === 0xbf ? 3 : 0;
  let end = raw.length;
  while (end > start && raw[end - 1] === CR) end--;
  const text = raw.toString("utf8", start, end);
  if (text.includes("\0")) return withoutNuls(text);
  return { text: text.trim() === "" ? "" : text, bytes: end - start, tornBytes: 0 };
}

/** After a power cut, a file system shows data that it never wrote as NULs, and the next record lands behind them. */
function withoutNuls(damaged: string): Decoded {
  const pieces = damaged.split(/\0+/).filter((piece) => piece.trim() !== "");
  const all = pieces.join("");
  const records = isJson(all) ? [] : pieces.filter((piece) => piece.endsWith("}") && isJson(piece));
  const text = records.length > 0 ? records.join("") : all;
  const bytes = Buffer.byteLength(text);
  return { text, bytes, tornBytes: Buffer.byteLength(all) - bytes };
}

/** Only an object or an array proves that it is whole: `12` may be the start of `123`. */
export function isJson(text: string): boolean {
  return /^\s*[{[]/.test(text) && parseJson(text) !== undefined;
}

/** Whether a file's first four bytes are a record's first character. Such a file cannot be cut into lines at LF bytes. */
export function beginsInWideText(head: Buffer): boolean {
  return head.length === 4 && !isUtf8(head) && decodeText(head) === "{";
}
