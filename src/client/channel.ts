import { errorCode, messageOf } from "../base/errors.ts";
import type { Log } from "../base/log.ts";
import { fields } from "../base/loose.ts";
import type { Batch } from "../protocol/wire.ts";
import { Refused, TimedOut, Unavailable } from "./errors.ts";
import { HubLink, type LinkListener } from "./hub-link.ts";
import type { HubPolicy } from "./hub-policy.ts";
import type { Server } from "./server.ts";

/** The way to one server, shared by a session's streams. Without `hub`, everything goes over HTTP. */
export interface Route {
  server: Server;
  hub: HubPolicy | null;
  log: Log;
}

export interface StreamId {
  sessionId: string;
  agentId: string | null;
}

const LARGE_BODY_BYTES = 1024 * 1024;
const MAX_CUT_OFFS = 3;
const PAUSE_MS = 250;

/** Carries one stream's calls: over the hub while that works, else over HTTP. */
export class Channel {
  private readonly route: Route;
  private readonly id: StreamId;
  /** Without it, no link is opened. */
  private readonly listener: LinkListener | null;
  private link: HubLink | null = null;
  /** Whether we know what the server has. Any failure puts that in doubt. */
  private isPositioned = false;
  /** Over HTTP: whether the server really tells its position, and when it was last heard from. */
  private tellsPosition: boolean | null = null;
  private heardAt = 0;

  constructor(route: Route, id: StreamId, listener: LinkListener | null) {
    this.route = route;
    this.id = id;
    this.listener = listener;
  }

  /** Connects if need be. Returns the next line that the server wants, once per connection, and otherwise null. */
  async connect(signal: AbortSignal): Promise<number | null> {
    if (this.link?.isOpen) return null;
    if (this.link) {
      this.route.hub?.dropped(performance.now() - this.link.createdAt);
      this.reset();
    }
    // With no link to drop, nothing shows that the server has restarted, so after a pause it is asked again.
    if (this.tellsPosition && performance.now() - this.heardAt > PAUSE_MS) this.reset();
    const wanted = (await this.connectHub(signal)) ?? (this.isPositioned ? null : await this.askOverHttp(signal));
    this.isPositioned = true;
    return wanted;
  }

  get isConnected(): boolean {
    return this.link?.isOpen ?? false;
  }

  /** The most bytes of lines that the next batch should hold. */
  get batchBytes(): number {
    return this.link ? (this.route.hub?.batchBytes ?? LARGE_BODY_BYTES) : LARGE_BODY_BYTES;
  }

  /** False means that the link failed, and the batch may or may not have arrived: connect and read again. */
  async sendBatch(batch: Batch, bytes: number, signal: AbortSignal): Promise<boolean> {
    const { link } = this;
    const { hub, log } = this.route;
    if (link && hub?.takes(bytes)) {
      try {
        await link.call("SendTranscriptBatch2", [batch], signal);
        return true;
      } catch (error) {
        signal.throwIfAborted();
        log(`The hub did not take a batch: ${messageOf(error)}`);
        if (error instanceof TimedOut || !link.isOpen) {
          if (error instanceof TimedOut) hub.stalled();
          else hub.closedOn(bytes);
          this.reset();
          return false;
        }
        hub.refusedBatch();
      }
    }
    await this.postBatch(batch, bytes, signal);
    this.heardAt = performance.now();
    if (hub && !link && batch.lines.length > 0) this.tellsPosition ??= (await this.askOverHttp(signal)) > 0;
    return true;
  }

  /** Makes a call if the hub is there. False means that it must go over HTTP, or not at all. */
  async tryCall(method: string, args: unknown[], signal: AbortSignal): Promise<boolean> {
    const { link } = this;
    if (!link?.isOpen) return false;
    try {
      await link.call(method, args, signal);
      return true;
    } catch (error) {
      signal.throwIfAborted();
      this.route.log(`The hub did not take ${method}: ${messageOf(error)}`);
      if (error instanceof TimedOut) {
        this.route.hub?.stalled();
        this.reset();
      }
      return false;
    }
  }

  /** Says that the stream is drained and disposes of the link. A server waits 10 s for a watcher that is still there. */
  async finish(signal: AbortSignal): Promise<void> {
    await this.tryCall("WatcherDrainComplete", [this.id.sessionId, this.id.agentId], signal);
    await this.link?.dispose();
    this.link = null;
  }

  reset(): void {
    this.link?.abandon();
    this.link = null;
    this.isPositioned = false;
  }

  private async connectHub(signal: AbortSignal): Promise<number | null> {
    const { server, hub, log } = this.route;
    if (!this.listener || !hub?.isWorthTrying) return null;
    // Outside the `try`: a server that cannot even be signed in to is no fault of its hub's.
    await server.access(signal);
    const link = new HubLink();
    try {
      await link.open(server, this.listener, signal);
      const wanted = await link.call("WatcherConnect", [this.id.sessionId, this.id.agentId], signal);
      if (!isLineNumber(wanted)) throw new Error("WatcherConnect gave no line number");
      log(`Connected to the hub${this.id.agentId ? ` for subagent ${this.id.agentId}` : ""}; it wants line ${wanted}.`);
      this.link = link;
      return wanted;
    } catch (error) {
      link.abandon();
      signal.throwIfAborted();
      hub.failedToConnect(error instanceof TimedOut, messageOf(error));
      return null;
    }
  }

  private async askOverHttp(signal: AbortSignal): Promise<number> {
    const wanted = await nextWantedLine(this.route.server, this.id, signal);
    this.heardAt = performance.now();
    return wanted;
  }

  /** Some servers refuse a large body by hanging up. If one that is otherwise well keeps doing so, that is a 413. */
  private async postBatch(body: Batch, bytes: number, signal: AbortSignal): Promise<void> {
    for (let cutOffs = 1; ; cutOffs++) {
      try {
        await this.route.server.call({ method: "POST", path: "/hooks/transcript", body }, signal);
        return;
      } catch (error) {
        const isCutOff = error instanceof Unavailable && /EPIPE|ECONNRESET|SOCKET/.test(errorCode(error.cause) ?? "");
        if (!isCutOff || bytes < LARGE_BODY_BYTES / 2) throw error;
        if ((await this.askOverHttp(signal)) > (body.line_numbers.at(-1) ?? 0)) return;
        if (cutOffs === MAX_CUT_OFFS) throw new Refused(`The server hangs up on a batch of ${bytes} bytes.`, 413);
      }
    }
  }
}

export async function nextWantedLine(
  server: Server,
  { sessionId, agentId }: StreamId,
  signal: AbortSignal,
): Promise<number> {
  const path = `/api/sessions/${sessionId}/last-line${agentId ? `?agentId=${agentId}` : ""}`;
  const { status, json } = await server.call({ method: "GET", path }, signal, [400, 404, 405]);
  const last = status === 200 ? fields(json).last_line_number : null;
  return isLineNumber(last) ? last + 1 : 0;
}

function isLineNumber(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0;
}
