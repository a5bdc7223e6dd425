import type { Database } from "../base/database.ts";
import type { Log } from "../base/log.ts";
import type { Route } from "../client/channel.ts";
import { HubPolicy } from "../client/hub-policy.ts";
import { Server } from "../client/server.ts";
import { BUILTIN } from "../config/settings.ts";
import type { Session } from "../sessions/model/record.ts";
import { addStrike, pendingOf } from "../sessions/store/outbox.ts";
import { apply, getSession } from "../sessions/store/sessions.ts";
import { MAIN_STREAM, savedStream, saveStream } from "../sessions/store/streams.ts";
import { VENDORS } from "../vendors/index.ts";
import type { Ownership } from "./ownership.ts";
import { LINKED_SUBAGENTS, Stream } from "./stream.ts";

export interface HubListener {
  /** The server has ended this run. */
  onStopWatcher(run: number, reason: string): void;
  onDropped(): void;
}

export interface SendContext {
  db: Database;
  ownership: Ownership;
  log: Log;
  signal: AbortSignal;
  /** Without it, no hub link is opened. */
  hub: HubListener | null;
}

/** One run's server and its open streams: the session's own, and one per subagent. */
export class RunStreams {
  readonly run: number;
  readonly route: Route;
  gapsSaved = 0;
  private readonly context: SendContext;
  private readonly streams = new Map<string, Stream>();
  private readonly linkedSubagents = new Set<string>();

  constructor(context: SendContext, run: number, server: string) {
    const { log, hub } = context;
    this.run = run;
    this.route = { server: new Server(server), hub: hub && new HubPolicy(log), log };
    this.context = context;
  }

  get isLinked(): boolean {
    return this.streams.get(MAIN_STREAM)?.channel.isConnected ?? false;
  }

  stream(session: Session, agentId: string): Stream {
    const stream = this.streams.get(agentId) ?? this.open(session, agentId);
    this.streams.set(agentId, stream);
    return stream;
  }

  closeStream(agentId: string): void {
    this.streams.get(agentId)?.close();
    this.streams.delete(agentId);
    this.linkedSubagents.delete(agentId);
  }

  /** Signals the drain on every link, and disposes of them. */
  async finish(): Promise<void> {
    await Promise.all([...this.streams.values()].map(({ channel }) => channel.finish(this.context.signal)));
  }

  reset(): void {
    for (const stream of this.streams.values()) stream.reset();
    this.route.server.close();
    this.route.hub?.serverWasDown();
  }

  close(): void {
    for (const agentId of this.streams.keys()) this.closeStream(agentId);
    this.route.server.close();
  }

  private open({ id, vendor, loneSubagent }: Session, agentId: string): Stream {
    const { db, ownership, signal, hub } = this.context;
    const isMain = agentId === MAIN_STREAM;
    const streamId = loneSubagent ?? { sessionId: id, agentId: isMain ? null : agentId };
    const takesTurns = !isMain && this.linkedSubagents.size >= LINKED_SUBAGENTS;
    if (!isMain && !takesTurns) this.linkedSubagents.add(agentId);
    return new Stream(this.route, streamId, savedStream(db, id, agentId)?.checkpoint ?? null, {
      vendor,
      takesTurns,
      strike: () => addStrike(db, pendingOf(db, id)[0]?.seq ?? 0),
      onEmptied: () => {
        // Only of our own server is it certain that it tells its position. An ended run may have been deleted on purpose.
        if (isMain && this.route.server.name === BUILTIN && !getSession(db, id)?.run.end)
          apply(db, id, { type: "resend" });
      },
      checkOwnership: () => ownership.check(),
      earlierTranscripts: VENDORS[vendor].earlierTranscripts,
      save: (checkpoint, gaps) => {
        this.gapsSaved += gaps.length;
        return ownership.commit(() => saveStream(db, id, agentId, checkpoint, gaps), signal);
      },
      onStopWatcher: (reason) => {
        if (isMain) hub?.onStopWatcher(this.run, reason);
      },
      onDropped: () => hub?.onDropped(),
    });
  }
}
