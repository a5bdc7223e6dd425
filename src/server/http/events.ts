import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import type { ServerParts } from "../parts.ts";
import type { Call } from "./context.ts";

/** Server-sent events, each a JSON list of the sessions that changed. An empty list is the heartbeat. */
export function streamChanges({ env: { outgoing } }: Call, { changes, limits }: ServerParts): Response {
  outgoing.writeHead(200, { "Content-Type": "text/event-stream", "X-Accel-Buffering": "no" });
  const send = (sessionIds: string[]): void => {
    if (outgoing.writableLength > limits.unreadBytes) outgoing.destroy();
    else outgoing.write(`data: ${JSON.stringify(sessionIds)}\n\n`);
  };
  const heartbeat = setInterval(send, limits.pingMs, []);
  const unsubscribe = changes.subscribe(send, () => outgoing.destroy());
  outgoing.on("close", () => {
    clearInterval(heartbeat);
    unsubscribe();
  });
  send([]);
  return RESPONSE_ALREADY_SENT;
}
