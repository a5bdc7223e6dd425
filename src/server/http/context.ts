import type { HttpBindings } from "@hono/node-server";
import type { Context } from "hono";
import { decodeText } from "../../base/text.ts";
import { inMebibytes } from "../limits.ts";
import { parsedJson, Refusal } from "../refusal.ts";

export type Env = { Bindings: HttpBindings };
export type Call = Context<Env>;

/**
 * The request's JSON. Nothing beyond `maxBytes` is kept, whatever the headers claim. Hono's `bodyLimit` would leave a
 * refused body half read, and the client's next request on that connection would be cut off.
 */
export async function jsonBody({ env: { incoming } }: Call, maxBytes: number): Promise<unknown> {
  const tooLarge = (): Refusal => new Refusal(413, `This route takes a body of at most ${inMebibytes(maxBytes)}.`);
  if (Number(incoming.headers["content-length"]) > maxBytes) throw tooLarge();
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of incoming.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes > maxBytes) throw tooLarge();
    chunks.push(chunk);
  }
  return parsedJson(decodeText(Buffer.concat(chunks.splice(0), bytes)), "The body");
}

/** A response that is made only as fast as it is read, giving way to other clients between its pieces. */
export function streamed(call: Call, type: string, pieces: AsyncIterator<Uint8Array>): Response {
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      await new Promise(setImmediate);
      const { done, value } = await pieces.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
  });
  return call.body(body, 200, { "Content-Type": type, "Transfer-Encoding": "chunked" });
}
