import type { Socket } from "node:net";
import type { WebSocket } from "ws";
import { messageOf } from "../../base/errors.ts";
import type { Recorder } from "../lifecycle.ts";
import { Refusal } from "../refusal.ts";
import type { Watcher } from "../watchers.ts";
import { checkHandshake, frame, type HubMessage, parseMessage, RecordSplitter, TYPE } from "./frames.ts";
import { type Caller, invoke } from "./methods.ts";

/** How long a client has to read why it was closed. */
const FAREWELL_MS = 1000;

/** One client's connection to the hub. Whatever goes wrong on it ends with it. */
export class Link implements Caller {
  private readonly splitter: RecordSplitter;
  private readonly watchers = new Map<string, Watcher>();
  private state: "handshake" | "open" | "closed" = "handshake";
  private ageMs = 0;
  private silentMs = 0;
  private bytesRead = 0;

  constructor(
    private readonly webSocket: WebSocket,
    private readonly socket: Socket,
    private readonly recorder: Recorder,
  ) {
    this.splitter = new RecordSplitter(recorder.limits.hubMessageBytes);
    webSocket.on("message", (data) => this.receive(data as Buffer));
    // `ws` has already answered with the close code that fits, such as 1009 for an oversize message.
    webSocket.on("error", (error) => {
      recorder.log(`Closed a hub link: ${messageOf(error)}`);
      this.finish();
    });
    webSocket.on("close", () => this.finish());
  }

  join(sessionId: string, agentId: string | null): void {
    this.leave(sessionId, agentId);
    const { streamsPerLink } = this.recorder.limits;
    if (this.watchers.size >= streamsPerLink) {
      throw new Refusal(400, `One connection carries at most ${streamsPerLink} streams. Use one for each.`);
    }
    const stop = (reason: string): void =>
      this.send({ type: TYPE.invocation, target: "StopWatcher", arguments: [reason] });
    const watcher = { sessionId, stop };
    this.recorder.heard(sessionId);
    this.watchers.set(`${sessionId} ${agentId ?? ""}`, watcher);
    this.recorder.watchers.join(watcher);
  }

  leave(sessionId: string, agentId: string | null): void {
    this.release(`${sessionId} ${agentId ?? ""}`);
  }

  /** Counts ticks, not clock time, so a server that was suspended does not blame its clients for the silence. */
  tick(): void {
    const { pingMs, handshakeMs, hubSilenceMs } = this.recorder.limits;
    this.ageMs += pingMs;
    this.silentMs = this.socket.bytesRead === this.bytesRead ? this.silentMs + pingMs : 0;
    this.bytesRead = this.socket.bytesRead;
    if (this.state === "handshake") {
      if (this.ageMs > handshakeMs) this.close(`No handshake arrived within ${handshakeMs / 1000} s.`);
    } else if (this.silentMs >= hubSilenceMs) {
      this.close(`Nothing arrived for ${hubSilenceMs / 1000} s. Send pings to stay connected.`);
    } else {
      this.send({ type: TYPE.ping });
    }
  }

  close(error?: string): void {
    if (this.state === "closed") return;
    const farewell = this.state === "open" ? { type: TYPE.close, error, allowReconnect: true } : { error };
    if (error) this.recorder.log(`Closed a hub link: ${error}`);
    if (error || this.state === "open") this.webSocket.send(frame(farewell));
    this.webSocket.close(1000);
    setTimeout(() => this.webSocket.terminate(), FAREWELL_MS).unref();
    this.finish();
  }

  private receive(data: Buffer): void {
    try {
      for (const record of this.state === "closed" ? [] : this.splitter.push(data)) {
        if (this.state === "open") this.handle(parseMessage(record));
        else if (this.state === "handshake") this.greet(record);
        else return;
      }
    } catch (error) {
      this.close(messageOf(error));
    }
  }

  private greet(record: string): void {
    checkHandshake(record);
    this.state = "open";
    this.send({});
  }

  private handle(message: HubMessage): void {
    if (message.kind === "close") this.close();
    if (message.kind !== "call") return;
    const { id: invocationId, target, args, wantsStream } = message;
    try {
      if (wantsStream) throw new Refusal(400, "This hub has no streaming methods. Use invoke.");
      const result = invoke(target, args, this.recorder, this) ?? null;
      if (invocationId !== null) this.send({ type: TYPE.completion, invocationId, result });
    } catch (error) {
      // Going on would let the next batch skip these lines for good: the client must ask again where to resume.
      if (invocationId === null || !(error instanceof Refusal)) throw error;
      this.send({ type: TYPE.completion, invocationId, error: error.message });
    }
  }

  private send(message: object): void {
    if (this.state === "closed") return;
    if (this.webSocket.bufferedAmount <= this.recorder.limits.unreadBytes) this.webSocket.send(frame(message));
    else this.close("The client does not read its answers.");
  }

  private finish(): void {
    this.state = "closed";
    for (const name of this.watchers.keys()) this.release(name);
  }

  private release(name: string): void {
    const watcher = this.watchers.get(name);
    if (!watcher) return;
    this.watchers.delete(name);
    this.recorder.watchers.leave(watcher);
    try {
      this.recorder.heard(watcher.sessionId);
    } catch (error) {
      this.recorder.log(`Could not note that a watcher left: ${messageOf(error)}`);
    }
  }
}
