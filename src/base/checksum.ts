/** zlib is loaded on first use, because most hooks need no checksum and loading it takes a millisecond. */
export function crc32(data: string | Uint8Array, before?: number): number {
  return process.getBuiltinModule("node:zlib").crc32(data, before);
}
