import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { type WebSocket, WebSocketServer } from "ws";
import type { Batch } from "../../src/protocol/wire.ts";

const END_OF_FRAME = "\x1e";

/** What has come for one session. Times are `performance.now()`. */
export interface Received {
  /** When each line first arrived, by its number. */
  arrivals: number[];
  lines: number;
  endedAt: number | null;
}

/** The least of a Capacitor server that both watchers accept. It keeps arrival times and nothing else. */
export class Recorder {
  private readonly sessions = new Map<string, Received>();
  private readonly server = createServer((request, response) => {
    this.answer(request, response).catch(() => response.destroy());
  });

  async listen(): Promise<string> {
    // kcap sends a whole backlog as one message, in tens of thousands of fragments.
    const unlimited = { maxPayload: 0, maxFragments: 0, maxBufferedChunks: 0 };
    new WebSocketServer({ server: this.server, ...unlimited }).on("connection", (socket) => this.serveHub(socket));
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  of(sessionId: string): Received {
    const received = this.sessions.get(sessionId) ?? { arrivals: [], lines: 0, endedAt: null };
    this.sessions.set(sessionId, received);
    return received;
  }

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = JSON.parse((await text(request)) || "{}");
    const reply = this.route(request.url ?? "", body, performance.now());
    response.writeHead(reply ? 200 : 404, { "content-type": "application/json" }).end(JSON.stringify(reply ?? {}));
  }

  private route(url: string, body: Batch, now: number): object | null {
    if (url.startsWith("/auth/config")) return { provider: "None" };
    if (url.includes("/negotiate")) {
      const availableTransports = [{ transport: "WebSockets", transferFormats: ["Text", "Binary"] }];
      return { negotiateVersion: 1, connectionId: "id", connectionToken: "token", availableTransports };
    }
    if (url.startsWith("/hooks/session-end")) this.of(body.session_id).endedAt ??= now;
    if (url.startsWith("/hooks/transcript")) return { processed: this.take(body, now) };
    if (url.startsWith("/hooks/")) return { generate_whats_done: false };
    const count = this.sessions.get(/sessions\/(\w+)\/last-line/.exec(url)?.[1] ?? "")?.arrivals.length;
    return count ? { last_line_number: count - 1 } : null;
  }

  private serveHub(socket: WebSocket): void {
    const send = (frame: object): void => socket.send(JSON.stringify(frame) + END_OF_FRAME);
    const pings = setInterval(() => send({ type: 6 }), 15_000);
    socket
      .on("close", () => clearInterval(pings))
      .on("error", (error) => console.error(`The recorder dropped a link: ${error.message}`));
    socket.on("message", (data) => {
      const now = performance.now();
      for (const frame of data.toString().split(END_OF_FRAME).filter(Boolean)) {
        const { protocol, invocationId, target, arguments: args } = JSON.parse(frame);
        if (protocol) send({});
        if (target === "SendTranscriptBatch2") this.take(args[0], now);
        const result = target === "WatcherConnect" ? this.of(args[0]).arrivals.length : null;
        if (invocationId) send({ type: 3, invocationId, result });
      }
    });
  }

  private take({ session_id, line_numbers }: Batch, now: number): number {
    const received = this.of(session_id);
    for (const number of line_numbers) {
      if (number < received.arrivals.length) continue;
      received.arrivals[number] = now;
      received.lines++;
    }
    return line_numbers.length;
  }
}
