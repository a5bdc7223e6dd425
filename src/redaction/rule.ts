export const REDACTED = "[REDACTED]";

export interface Span {
  start: number;
  end: number;
}

/**
 * One kind of secret. Masking is linear because every rule decides within a bounded distance of its needle, and
 * reads further only inside the span that it returns, which the search then skips, or up to its own next match.
 */
export interface Rule {
  /** Lower-case text of three characters or more, matched in any letter case, without which there is no such secret. */
  needles: readonly string[];
  /** The secret that the needle between `start` and `end` points to, or the secrets. */
  find(text: string, start: number, end: number): Span | Span[] | null;
  /** Whether JSON text may hold a secret here once it is decoded. Without this, `find` has to see through escapes. */
  suspects?(json: string, start: number, end: number): boolean;
}

/** Matches a sticky pattern at `index`. */
export function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

/** Where a sticky pattern that starts at `index` ends, or `index` if it does not match. */
export function endOf(pattern: RegExp, text: string, index: number): number {
  pattern.lastIndex = index;
  return pattern.test(text) ? pattern.lastIndex : index;
}

/** No letter or digit comes before, except one that ends an escape: `\n`, `\u003d`, `%3D` or a terminal colour. */
export function startsWord(text: string, index: number): boolean {
  return (
    matchAt(/(?<![A-Za-z0-9])|(?<=\\[nrtbf]|\\u[\dA-Fa-f]{4}|%[\dA-F]{2}|\[[\d;]{0,12}[mK])/y, text, index) !== null
  );
}

/** Has a stretch of letters and digits that no person would choose as a name. */
export function looksRandom(value: string): boolean {
  const runs = value.match(/[A-Za-z0-9+/]{16,}/g) ?? [];
  if (runs.some((run) => /\d[A-Za-z]/.test(run) && !/\/[a-z]+\//.test(run))) return true;
  return (
    value.length >= 24 && (value.match(/[a-z][A-Z]\d|\d[a-z][A-Z]|[A-Z]\d[a-z]|[A-Z]{2}[a-z][A-Z]/g)?.length ?? 0) >= 2
  );
}
