import { fstatSync, readFileSync } from "node:fs";
import { parseJson } from "../base/json.ts";
import { decodeText } from "../base/text.ts";

/** A prompt can hold a pasted file, but nothing that we need of a payload is large. */
const MAX_PAYLOAD_BYTES = 32 * 1024 * 1024;
const WAIT_MS = 400;

/** Reads the JSON on stdin. It returns as soon as the value is whole, because an agent may keep stdin open. */
export function readStdinJson(): Promise<unknown> {
  const stats = fstatSync(0);
  if (stats.isFile() && stats.size <= MAX_PAYLOAD_BYTES) return Promise.resolve(parseJson(decodeText(readFileSync(0))));
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    const parsed = (): unknown => parseJson(decodeText(Buffer.concat(chunks)));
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
        const payload = mayBeWhole ? parsed() : undefined;
        if (payload !== undefined || bytes > MAX_PAYLOAD_BYTES) finish(payload);
      })
      .on("end", () => finish(parsed()))
      .on("error", () => finish(undefined));
  });
}
