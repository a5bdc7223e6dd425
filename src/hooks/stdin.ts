import { closeSync, fstatSync, readFileSync, readSync } from "node:fs";
import { attempt } from "../base/errors.ts";
import { parseJson } from "../base/json.ts";
import { PLATFORM } from "../base/platform.ts";
import { decodeText } from "../base/text.ts";

/** A prompt can hold a pasted file, but nothing that we need of a payload is large. */
const MAX_PAYLOAD_BYTES = 32 * 1024 * 1024;
const WAIT_MS = 400;
const HEAD_FD = 3;

/** How far the launcher got with its shortcut: it has `read` the beginning of stdin, or has `spooled` the hook. */
export const LAUNCHER_VARIABLE = "LASTWORD_LAUNCHER";

/** What the launcher has read of stdin. */
export function readHead(): Buffer {
  const head = readFileSync(HEAD_FD);
  closeSync(HEAD_FD);
  return head;
}

/** Opening a pipe as `process.stdin` makes it non-blocking. Running that stream as well would cost a hook 3 ms. */
function readWaiting(): Buffer {
  const buffer = Buffer.allocUnsafe(64 * 1024);
  const length = attempt(() => readSync(process.stdin.fd, buffer), 0);
  return buffer.subarray(0, length);
}

/** Reads the JSON on stdin, which follows `head`. It returns as soon as the value is whole, because an agent may keep stdin open. */
export function readStdinJson(head: Buffer = Buffer.alloc(0)): Promise<unknown> {
  const chunks = [head];
  const parsed = (): unknown => parseJson(decodeText(Buffer.concat(chunks)));
  const ifWhole = (last: Buffer): unknown => (/\}\s*$/.test(last.subarray(-16).toString()) ? parsed() : undefined);
  const early = ifWhole(head);
  if (early !== undefined) return Promise.resolve(early);
  const stats = fstatSync(0);
  if (stats.isFile() && stats.size <= MAX_PAYLOAD_BYTES) {
    chunks.push(readFileSync(0));
    return Promise.resolve(parsed());
  }
  if (PLATFORM !== "win32" && (stats.isFIFO() || stats.isSocket())) {
    const waiting = readWaiting();
    chunks.push(waiting);
    const payload = ifWhole(waiting);
    if (payload !== undefined) return Promise.resolve(payload);
  }
  return new Promise((resolve) => {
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
        const payload = ifWhole(chunk);
        if (payload !== undefined || bytes > MAX_PAYLOAD_BYTES) finish(payload);
      })
      .on("end", () => finish(parsed()))
      .on("error", () => finish(undefined));
  });
}
