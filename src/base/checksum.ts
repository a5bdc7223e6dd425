import type * as Zlib from "node:zlib";

let zlib: typeof Zlib | undefined;

/** zlib is loaded on first use, because most hooks need no checksum and loading it takes a millisecond. */
export function crc32(data: string | Uint8Array, before?: number): number {
  zlib ??= process.getBuiltinModule("node:zlib");
  return zlib.crc32(data, before);
}
