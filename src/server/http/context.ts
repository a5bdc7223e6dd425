import type { HttpBindings } from "@hono/node-server";
import type { Context } from "hono";
import { decodeText } from "../../base/text.ts";
import type { Caller } from "../access.ts";
import type { Intake, Share } from "../intake.ts";
import { inMebibytes } from "../limits.ts";
import { parsedJson, Refusal } from "../refusal.ts";
import type { Store } from "../store/store.ts";

/** The variables are set once the caller has been admitted. `store` is the view of its account. */
export type Env = { Bindings: HttpBindings; Variables: { caller: Caller; store: Store } };
export type Call = Context<Env>;

/** The body counts against the server's intake until `use` is done with it. Only what `read` makes of it is held meanwhile. */
export async function withBody<Body, Result>(
  call: Call,
  intake: Intake,
  maxBytes: number,
  read: (bytes: Buffer) => Body,
  use: (body: Body) => Promise<Result>,
): Promise<Result> {
  const share: Share = { bytes: 0, onRoom: () => {} };
  try {
    return await use(await readBody(call, intake, share, maxBytes).then(read));
  } finally {
    intake.resize(share, 0);
  }
}

export function withJsonBody<Result>(
  call: Call,
  intake: Intake,
  maxBytes: number,
  use: (json: unknown) => Promise<Result>,
): Promise<Result> {
  return withBody(call, intake, maxBytes, decodeText, (text) => use(parsedJson(text, "The body")));
}

/**
 * Nothing beyond `maxBytes` is kept, whatever the headers claim. Hono's `bodyLimit` would leave a refused body half read,
 * and the client's next request on that connection would be cut off.
 */
async function readBody({ env: { incoming } }: Call, intake: Intake, share: Share, maxBytes: number): Promise<Buffer> {
  const tooLarge = (): Refusal => new Refusal(413, `This route takes a body of at most ${inMebibytes(maxBytes)}.`);
  if (Number(incoming.headers["content-length"]) > maxBytes) throw tooLarge();
  incoming.once("close", () => share.onRoom());
  const chunks: Buffer[] = [];
  for await (const chunk of incoming.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    if (share.bytes + chunk.length > maxBytes) throw tooLarge();
    chunks.push(chunk);
    if (!intake.resize(share, share.bytes + chunk.length) && !incoming.destroyed)
      await new Promise<void>((resolve) => Object.assign(share, { onRoom: resolve }));
  }
  return Buffer.concat(chunks.splice(0), share.bytes);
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
