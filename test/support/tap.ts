import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { WebSocket, WebSocketServer } from "ws";
import type { Sandbox } from "./sandbox.ts";
import { until } from "./until.ts";

const SEPARATOR = "\x1e";

/** An HTTP request (named by its path), a hub call (by its method), or the closing of a hub link ("(closed)"). */
export type Call = { name: string; body?; headers?; at: number; isPassed?: boolean };

/** The real server behind a relay that records every call and can be made to misbehave. */
export class Tap {
  url = "";
  upstream = "";
  calls: Call[] = [];
  /** Return true to keep a call from the server: it hangs, unless the handler answers it. */
  onHttp: (call: Call, response: ServerResponse) => unknown = () => false;
  onHub: (call: Call, answer: (completion: object) => void, hangUp: () => void) => unknown = () => false;
  hangsUpgrades = false;
  hubLimit = Number.POSITIVE_INFINITY;

  private port = 0;
  private servers = 0;
  private sockets = new Set<Socket>();
  private hub = new WebSocketServer({ noServer: true });
  http = createServer((request, response) => this.relay(request, response).catch(() => response.destroy()))
    .on("connection", (socket) => this.sockets.add(socket.on("error", () => {})))
    .on("upgrade", (request, socket, head) => this.upgrade(request, socket, head));

  constructor(private box: Sandbox) {}

  static async start(box: Sandbox) {
    const tap = new Tap(box);
    await tap.startEmptyServer();
    await tap.up();
    box.env.LASTWORD_URL = tap.url;
    return tap;
  }

  /** Puts a server that knows nothing behind the relay. */
  async startEmptyServer() {
    const env = { LASTWORD_HOME: join(this.box.root, `server-${++this.servers}`), LASTWORD_TOKEN: undefined };
    const { output } = this.box.start(["serve", "--no-auth", "--port", "0"], { env });
    this.upstream = await until(() => /http:\/\/127\.0\.0\.1:\d+/.exec(output.stdout + output.stderr)?.[0]);
  }

  async up() {
    await once(this.http.listen(this.port, "127.0.0.1"), "listening");
    this.port = (this.http.address() as AddressInfo).port;
    this.url = `http://127.0.0.1:${this.port}`;
  }

  /** Nothing listens any more. A test that comes back up should use `refuse`, which keeps the port. */
  close() {
    this.http.close();
    this.cutConnections();
  }

  /** Hangs up on everyone until the returned function is called. */
  refuse() {
    const hangUp = (socket: Socket) => socket.destroy();
    this.http.on("connection", hangUp);
    this.cutConnections();
    return () => void this.http.off("connection", hangUp);
  }

  cutConnections() {
    for (const socket of this.sockets) socket.destroy();
    this.sockets.clear();
  }

  named = (pattern: RegExp) => this.calls.filter(({ name }) => pattern.test(name));
  passed = (pattern: RegExp) => this.named(pattern).filter(({ isPassed }) => isPassed);
  starts = () => this.passed(/session-start/).map(({ body }) => body);
  ends = () => this.passed(/session-end/).map(({ body }) => body);

  /** Every line that was passed on, repeats included, as [number, text]. */
  sent(agentId: string | null = null) {
    return this.passed(/^SendTranscriptBatch2$|^\/hooks\/transcript$/)
      .map(({ body }) => (Array.isArray(body) ? body[0] : body))
      .filter((batch) => batch.agent_id === agentId)
      .flatMap((batch) => batch.lines.map((line, index) => [batch.line_numbers[index], line]));
  }

  lines = (agentId: string | null = null) => this.sent(agentId).map(([, line]) => line);

  /** The starts, batches and ends that were passed on, in order, with neighbouring batches as one. */
  story() {
    const words = this.passed(/session-(start|end)|subagent|SendTranscriptBatch2|hooks\/transcript/).map(({ name }) =>
      /transcript/i.test(name) ? "lines" : name.split("/")[2].replace("session-", ""),
    );
    return words.filter((word, index) => word !== "lines" || words[index - 1] !== "lines");
  }

  async session(id: string) {
    return (await (await fetch(`${this.upstream}/api/sessions`)).json()).find(({ session_id }) => session_id === id);
  }

  async transcript(id: string) {
    return (await (await fetch(`${this.upstream}/api/sessions/${id}/transcript`)).text()).split("\n").filter(Boolean);
  }

  private record(call: Omit<Call, "at">): Call {
    const recorded = { ...call, at: Date.now() };
    this.calls.push(recorded);
    return recorded;
  }

  private async relay(request: IncomingMessage, response: ServerResponse) {
    const bytes = await buffer(request);
    const name = (request.url as string).split("?")[0];
    const call = this.record({
      name,
      headers: request.headers,
      body: bytes.length === 0 ? undefined : name === "/hooks/import" ? `${bytes}` : JSON.parse(`${bytes}`),
    });
    if (await this.onHttp(call, response)) return;
    call.isPassed = true;
    const answer = await fetch(this.upstream + request.url, {
      method: request.method,
      headers: { "content-type": "application/json" },
      body: bytes.length > 0 ? bytes : undefined,
    });
    const type = answer.headers.get("content-type") ?? "application/json";
    response.writeHead(answer.status, { "content-type": type }).end(await answer.text());
  }

  private upgrade(request: IncomingMessage, socket, head: Buffer) {
    this.record({ name: "(upgrade)", headers: request.headers });
    if (this.hangsUpgrades) return;
    const server = new WebSocket(this.upstream.replace("http", "ws") + request.url).on("error", () => socket.destroy());
    socket.on("close", () => server.terminate());
    server.on("open", () =>
      this.hub.handleUpgrade(request, socket, head, (client) => {
        server.on("message", (data) => client.send(data.toString())).on("close", () => client.close());
        client.on("error", () => {});
        // ws calls `close` as soon as it has the close frame, and emits "close" only after the watcher may have gone on.
        const close = client.close.bind(client);
        client.close = (...args) => {
          if (client.readyState === WebSocket.OPEN) this.record({ name: "(closed)" });
          close(...args);
        };
        client.on("message", (data) => this.relayFrames(data.toString(), client, server));
      }),
    );
  }

  private relayFrames(text: string, client: WebSocket, server: WebSocket) {
    for (const frame of text.split(SEPARATOR).filter(Boolean)) {
      if (Buffer.byteLength(frame) > this.hubLimit) {
        this.record({ name: "(oversize)" });
        return client.terminate();
      }
      const { target, arguments: body, invocationId } = JSON.parse(frame);
      const call = target && this.record({ name: target, body });
      const answer = (completion) => client.send(JSON.stringify({ type: 3, invocationId, ...completion }) + SEPARATOR);
      if (call && this.onHub(call, answer, () => client.close())) continue;
      if (call) call.isPassed = true;
      server.send(frame + SEPARATOR);
    }
  }
}

/** Answers a request in the server's place, and returns true for `onHttp`. */
export function answer(response: ServerResponse, status: number, body = "{}", headers = {}) {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(body);
  return true;
}
