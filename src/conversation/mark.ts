import { crc32 } from "../base/checksum.ts";

/** A checksum that tells whether a text has been seen before, without keeping the text. */
export function markOf(text: string): number {
  return crc32(text.trim());
}
