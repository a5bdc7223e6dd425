import { type IncomingMessage, STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";
import { WebSocketServer } from "ws";
import { HUB_PATH } from "../../protocol/wire.ts";
import type { AccessControl } from "../access.ts";
import type { ServerParts } from "../parts.ts";
import { Refusal } from "../refusal.ts";
import { Link } from "./link.ts";

/** Accepts WebSocket upgrades, and keeps their links alive. */
export class Hub {
  private readonly links = new Set<Link>();
  private readonly webSockets: WebSocketServer;
  private readonly ticker: NodeJS.Timeout;

  constructor(
    private readonly parts: ServerParts,
    private readonly auth: AccessControl,
  ) {
    const { hubMessageBytes, pingMs } = parts.limits;
    this.webSockets = new WebSocketServer({ noServer: true, clientTracking: false, maxPayload: hubMessageBytes + 1 });
    this.ticker = setInterval(() => {
      for (const link of this.links) link.tick();
    }, pingMs);
  }

  get hasLinks(): boolean {
    return this.links.size > 0;
  }

  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void {
    socket.on("error", () => {});
    try {
      this.admit(request);
    } catch (error) {
      refuse(socket, error instanceof Refusal ? error : new Refusal(400, "The request cannot be read."));
      return;
    }
    this.webSockets.handleUpgrade(request, socket, head, (webSocket) => {
      const link = new Link(webSocket, request.socket, this.parts);
      this.links.add(link);
      webSocket.on("close", () => link.idle().then(() => this.links.delete(link)));
    });
  }

  /** Resolves once no link is using the store. */
  async close(): Promise<void> {
    clearInterval(this.ticker);
    this.webSockets.close();
    for (const link of this.links) link.close();
    await Promise.all([...this.links].map((link) => link.idle()));
  }

  private admit({ url = "", headers }: IncomingMessage): void {
    this.auth.checkSite(headers);
    const { pathname, searchParams } = new URL(url, "http://server");
    // SignalR clients that cannot set a header on a WebSocket put the token in the query.
    const token = searchParams.get("access_token");
    this.auth.require("token", token === null ? headers : { authorization: `Bearer ${token}` });
    if (pathname !== HUB_PATH) throw new Refusal(404, `The hub is at ${HUB_PATH}.`);
    const { hubLinks } = this.parts.limits;
    if (this.links.size >= hubLinks) throw new Refusal(503, `The hub has its limit of ${hubLinks} connections.`);
  }
}

function refuse(socket: Duplex, { status, message }: Refusal): void {
  const body = JSON.stringify({ error: message });
  const headers = `Connection: close\r\nContent-Type: application/json\r\nContent-Length: ${Buffer.byteLength(body)}`;
  socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${headers}\r\n\r\n${body}`, () => socket.destroy());
}
