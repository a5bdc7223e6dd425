import { mask } from "../redaction/mask.ts";

/** At most `limit` characters of a text. It is masked first, because half a secret is no longer recognised. */
export function maskedExcerpt(text: string, limit: number): string {
  // The copy lets go of the original, which a slice would keep in memory.
  return Buffer.from(shortened(mask(text).trim(), limit)).toString();
}

export function shortened(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}
