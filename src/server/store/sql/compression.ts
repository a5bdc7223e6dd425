// Blocks of lines and of passages are stored in this one form.

import { brotliCompressSync, brotliDecompressSync, constants, crc32 } from "node:zlib";
import { StoreFailure } from "../failure.ts";

/** A row that is read whole for any one of its parts. */
export const BLOCK_BYTES = 256 * 1024;

const LINE_FEED = 0x0a;
/** Brotli has none, and one damaged byte would come out as other text. */
const CHECKSUM_BYTES = 4;
const DAMAGED = "Part of that session is damaged in the server's database. Restore a backup, or delete the session.";
/** The next quality takes nearly twice the time, for a twentieth less. */
const PARAMETERS = { [constants.BROTLI_PARAM_QUALITY]: 1, [constants.BROTLI_PARAM_LGWIN]: Math.log2(BLOCK_BYTES) };

export interface Part {
  number: number;
  body: Buffer;
}

/** A checksum, then in Brotli a line of JSON with each part's number and length, and the parts. */
export function compress(parts: readonly Part[]): Buffer {
  const head = Buffer.from(`${JSON.stringify(parts.map(({ number, body }) => [number, body.length]))}\n`);
  const bytes = Buffer.concat([head, ...parts.map(({ body }) => body)]);
  const compressed = brotliCompressSync(bytes, { params: PARAMETERS, chunkSize: 1024 + (bytes.length >> 1) });
  const block = Buffer.concat([Buffer.alloc(CHECKSUM_BYTES), compressed]);
  block.writeUInt32BE(crc32(compressed));
  return block;
}

export function decompress(block: Uint8Array): Part[] {
  const compressed = block.subarray(CHECKSUM_BYTES);
  if (Buffer.from(block.subarray(0, CHECKSUM_BYTES)).readUInt32BE() !== crc32(compressed))
    throw new StoreFailure("A compressed block does not match its checksum.", DAMAGED);
  const bytes = brotliDecompressSync(compressed, { chunkSize: 1024 + block.length * 5 });
  let end = bytes.indexOf(LINE_FEED) + 1;
  return (JSON.parse(bytes.toString("latin1", 0, end)) as [number, number][]).map(([number, length]) => {
    end += length;
    return { number, body: bytes.subarray(end - length, end) };
  });
}

/** In order, each of at most `BLOCK_BYTES` or of one item. */
export function inBlocks<Item>(items: readonly Item[], sizeOf: (item: Item) => number): Item[][] {
  const blocks: Item[][] = [];
  let bytes = Number.POSITIVE_INFINITY;
  for (const item of items) {
    bytes += sizeOf(item);
    if (bytes > BLOCK_BYTES) {
      blocks.push([]);
      bytes = sizeOf(item);
    }
    blocks.at(-1)?.push(item);
  }
  return blocks;
}
