import { streamSSE } from "hono/streaming";
import type { ServerParts } from "../parts.ts";
import type { Call } from "./context.ts";

/** Server-sent events, each a JSON list of the sessions that changed. An empty list is the heartbeat. */
export function streamChanges(call: Call, { changes, limits }: ServerParts): Response {
  const { outgoing } = call.env;
  call.header("X-Accel-Buffering", "no");
  const response = streamSSE(call, async (stream) => {
    let unreadBytes = 0;
    const send = async (sessionIds: string[]): Promise<void> => {
      const data = JSON.stringify(sessionIds);
      if (unreadBytes > limits.unreadBytes) return void outgoing.destroy();
      unreadBytes += data.length;
      await stream.writeSSE({ data });
      unreadBytes -= data.length;
    };
    const heartbeat = setInterval(send, limits.pingMs, []);
    const unsubscribe = changes.subscribe(send, () => outgoing.destroy());
    void send([]);
    if (!outgoing.destroyed) await new Promise((resolve) => outgoing.once("close", resolve));
    clearInterval(heartbeat);
    unsubscribe();
  });
  // The helper's `no-cache` would let a cache keep the sessions' ids.
  response.headers.set("Cache-Control", "no-store");
  return response;
}
