// How text becomes the words of the search, so that what is stored and what is typed meet.

import { detached } from "../../conversation/excerpt.ts";

/** Accents of Latin, Greek and Cyrillic, Hebrew's points, Arabic's vowels and stretching, India's nukta, and what is invisible. */
const OPTIONAL_MARKS =
  /(?=\p{M})[\u0300-\u08ff]|\u093c|[\u1ab0-\u1aff]|[\u1dc0-\u1dff]|\p{Variation_Selector}|[\u00ad\u0640]/gu;

/** Letters that Unicode does not take apart, as people type them without their stroke or dots. */
const PLAIN_LETTERS: Record<string, string> = {
  ...{ đ: "d", ð: "d", ħ: "h", ı: "i", ł: "l", ø: "o", ß: "ss", æ: "ae", œ: "oe", ς: "σ" },
  ...{ "\u0671": "\u0627", "\u0629": "\u0647", "\u0649": "\u064a", "\u06cc": "\u064a", "\u06a9": "\u0643" },
};
const SPECIAL_LETTERS = new RegExp(`[${Object.keys(PLAIN_LETTERS).join("")}]`, "g");

/** Most text has only a few such characters, and Unicode's rules are slow. */
const BEYOND_ASCII = /[\x80-\uffff]+/g;

/** Text without its case, its accents and its characters' widths. */
export function fold(text: string): string {
  return text.replace(BEYOND_ASCII, foldFully).toLowerCase();
}

function foldFully(text: string): string {
  // Composing again restores Korean's syllables and the voiced kana, which are other letters and not accented ones.
  return text
    .normalize("NFKD")
    .toLowerCase()
    .replace(OPTIONAL_MARKS, "")
    .normalize("NFC")
    .replace(SPECIAL_LETTERS, (letter) => PLAIN_LETTERS[letter] ?? letter);
}

/** These put no spaces between words, or in Korean between a compound's parts, so each character counts as a word. */
const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ーｰ]`;
const UNSPACED_CHARACTER = new RegExp(UNSPACED, "gu");

const spaced = (text: string): string =>
  text.replace(BEYOND_ASCII, (some) => foldFully(some).replace(UNSPACED_CHARACTER, " $& ")).toLowerCase();

/** The words of a query's term, which must be found in a row. They hold letters and digits only. */
export function wordsOf(term: string): string[] {
  return spaced(term).match(/[\p{L}\p{N}]+/gu) ?? [];
}

const MAX_TERMS = 12;

/** The words and "quoted phrases" of a query. Each matches the beginning of a word, or of a name's part. */
export function termsOf(query: string): string[] {
  const terms = [...query.matchAll(/"([^"]*)"|[^\s"]+/g)].map(([whole, phrase]) => phrase ?? whole);
  return terms.filter((term) => wordsOf(term).length > 0).slice(0, MAX_TERMS);
}

/** Where a name's next part begins: `use|Checkout`, `XML|Parser`, `base|64|url`. */
const SEAM = String.raw`(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})|(?<=\p{LC})(?=\p{Nd})|(?<=\p{Nd})(?=\p{LC})`;
const SEAMS = new RegExp(SEAM, "gu");
/** A name, and in view what is joined to it, as in `InvoiceRepository.save`. */
const NAME = /[\p{LC}\p{Nd}]+(?=((?:[^\s\p{L}\p{N}]{1,2}[\p{LC}\p{Nd}]{1,40}){0,2}))/gu;
/** Whole words, by a quick test that passes over nearly all of prose. */
const MAY_HAVE_SEAM = /(?<!\S)(?:[\d\x80-\uffff](?<!\s)|\S+?[A-Z\d\x80-\uffff](?<!\s))\S*/g;
const MAX_KNOWN_WORDS = 10_000;
const MAX_NAME_CHARS = 100;
/** A word of the index that no query has, so that no phrase runs from one entry into the next. */
const DIVIDER = " \ue000 ";

/** What the index gets for a text: its words, then each name again from each of its later parts. */
export function indexable(text: string): string {
  const endings = new Set<string>();
  for (const word of text.match(MAY_HAVE_SEAM) ?? []) for (const ending of endingsOf(word)) endings.add(ending);
  return spaced([text, ...endings].join(DIVIDER));
}

/** The same names and paths come up again and again. */
const knownEndings = new Map<string, string[]>();

function endingsOf(word: string): string[] {
  const known = knownEndings.get(word);
  if (known) return known;
  const own = detached(word);
  const endings = [...own.normalize("NFKC").matchAll(NAME)].flatMap(([name, joined]) =>
    seamsOf(name).map((seam) => name.slice(seam) + joined),
  );
  if (knownEndings.size >= MAX_KNOWN_WORDS) knownEndings.clear();
  if (word.length <= MAX_NAME_CHARS) knownEndings.set(own, endings);
  return endings;
}

/** None for a hash or base64, whose parts mean nothing and would swell the index. */
function seamsOf(name: string): number[] {
  if (name.length > MAX_NAME_CHARS || /^(?:\p{Lu}?\p{Ll}*|[\da-f]{7,})$/u.test(name)) return [];
  const seams = [...name.matchAll(SEAMS)].map(({ index }) => index);
  return seams.length > 6 && name.length < seams.length * 3 ? [] : seams;
}

/** A test of whether a short text, such as a title, has every term somewhere in it. */
export function hasEvery(terms: string[]): (text: string) => boolean {
  const needles = terms.map(fold);
  return (text) => {
    const folded = fold(text);
    return needles.every((needle) => folded.includes(needle));
  };
}

const WORD_START = new RegExp(
  String.raw`(?<![\p{L}\p{N}]\p{M}*)|(?<=${UNSPACED}[ﾞﾟ\p{M}]*)|(?=${UNSPACED})|${SEAM}`,
  "uy",
);

/** Where one of the terms first stands in a text as it is written, preferring the beginning of a word or a part. */
export function locate(text: string, terms: string[]): { start: number; end: number } | null {
  const patterns = terms.map((term) => wordsOf(term).join(String.raw`[^\p{L}\p{N}]*`)).filter(Boolean);
  if (patterns.length === 0) return null;
  let place: Place = { written: 0, folded: 0 };
  let first = null;
  for (const { 0: hit, index } of fold(text).matchAll(new RegExp(patterns.join("|"), "gu"))) {
    place = advance(text, place, index);
    const last = advance(text, place, index + hit.length - 1).written;
    const found = { start: place.written, end: last + pieceAt(LETTER, text, last).length };
    WORD_START.lastIndex = found.start;
    if (WORD_START.test(text)) return found;
    first ??= found;
  }
  return first;
}

/** One position, in a text and in its folded form. */
interface Place {
  written: number;
  folded: number;
}

/** What folds together with the character before it: marks, half-width voicing, and the later letters of a Korean syllable. */
const ATTACHED = String.raw`[\p{M}ﾞﾟ\u1160-\u11ff]*`;
const LETTER = new RegExp(`.${ATTACHED}`, "suy");
const STRETCH = new RegExp(`.{1,128}${ATTACHED}`, "suy");

/** Goes on to the letter whose folded form holds `target`, by long steps and then by short ones. */
function advance(text: string, { written, folded }: Place, target: number): Place {
  for (const step of target - folded > 128 ? [STRETCH, LETTER] : [LETTER]) {
    for (let piece = pieceAt(step, text, written); piece; piece = pieceAt(step, text, written)) {
      const { length } = fold(piece);
      if (folded + length > target) break;
      written += piece.length;
      folded += length;
    }
  }
  return { written, folded };
}

function pieceAt(pattern: RegExp, text: string, index: number): string {
  pattern.lastIndex = index;
  return pattern.exec(text)?.[0] ?? "";
}
