import { mask } from "../redaction/mask.ts";

/** Enough for any secret that begins in the part that is kept. */
const MASKED_BEYOND = 16 * 1024;

/** At most `limit` characters of a text. It is masked first, because half a secret is no longer recognised. */
export function maskedExcerpt(text: string, limit: number): string {
  return detached(shortened(mask(text.trimStart().slice(0, limit + MASKED_BEYOND)).trim(), limit));
}

/** A well-formed copy that lets go of the original, which a slice would keep in memory. */
export function detached(text: string): string {
  return Buffer.from(text).toString();
}

export function shortened(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}
