import { crc32 } from "node:zlib";

/** A checksum that tells whether a text has been seen before, without keeping the text. */
export function markOf(text: string): number {
  return crc32(text.trim());
}
