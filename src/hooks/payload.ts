import { fstatSync, readFileSync } from "node:fs";

/** A prompt can hold a pasted file, but nothing that we need of a payload is large. */
const MAX_PAYLOAD_BYTES = 32 * 1024 * 1024;
const WAIT_MS = 400;

/** Reads the JSON on stdin. It returns as soon as the value is whole, because an agent may keep stdin open. */
export function readPayload(): Promise<unknown> {
  const stats = fstatSync(0);
  if (stats.isFile() && stats.size <= MAX_PAYLOAD_BYTES) return Promise.resolve(parse(readFileSync(0)));
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    const finish = (payload: unknown): void => {
      clearTimeout(timer);
      process.stdin.destroy();
      resolve(payload);
    };
    // On a busy machine the timer can fire with the payload already waiting, so input gets one more turn.
    const timer = setTimeout(() => setImmediate(finish), WAIT_MS);
    process.stdin
      .on("data", (chunk: Buffer) => {
        chunks.push(chunk);
        bytes += chunk.length;
        const mayBeWhole = /\}\s*$/.test(chunk.subarray(-16).toString());
        const payload = mayBeWhole ? parse(Buffer.concat(chunks)) : undefined;
        if (payload !== undefined || bytes > MAX_PAYLOAD_BYTES) finish(payload);
      })
      .on("end", () => finish(parse(Buffer.concat(chunks))))
      .on("error", () => finish(undefined));
  });
}

function parse(bytes: Buffer): unknown {
  try {
    // `trim` also drops a byte order mark.
    return JSON.parse(bytes.toString().trim());
  } catch {
    return undefined;
  }
}
