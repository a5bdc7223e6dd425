import { setImmediate as nextTurn } from "node:timers/promises";
import type { Database } from "../base/database.ts";
import { messageOf } from "../base/errors.ts";
import type { Log } from "../base/log.ts";
import type { Fields } from "../base/loose.ts";
import { nextWantedLine } from "../client/channel.ts";
import { Refused, Unavailable } from "../client/errors.ts";
import { mask } from "../redaction/mask.ts";
import { followMove } from "../sessions/inspect/moved.ts";
import { isWatcher, watcherOf } from "../sessions/inspect/ownership.ts";
import type { Drain, Owed, Session, Subagent } from "../sessions/model/record.ts";
import { NOTHING_MORE } from "../sessions/model/run.ts";
import { noteDeleted } from "../sessions/store/deleted.ts";
import { noteWhatIsTaken } from "../sessions/store/facts.ts";
import { failureOf, setFailure } from "../sessions/store/failures.ts";
import { acknowledge, addStrike, type OutboxEntry, pendingOf, setAside } from "../sessions/store/outbox.ts";
import { apply, getSession } from "../sessions/store/sessions.ts";
import { MAIN_STREAM } from "../sessions/store/streams.ts";
import { addSummaryJob } from "../sessions/store/summary-jobs.ts";
import { VENDORS } from "../vendors/index.ts";
import { callFor, postEvent } from "./events.ts";
import { NotOwner, Ownership } from "./ownership.ts";
import { checkSessionIsTaken } from "./refused-session.ts";
import { RepositoryCache } from "./repository-cache.ts";
import { type HubListener, RunStreams, type SendContext } from "./run-streams.ts";
import type { DeliveryServices } from "./services.ts";
import { type LiveStatus, StatusTeller, statusOf } from "./status.ts";

export interface SenderOptions {
  services: DeliveryServices;
  log: Log;
  /** Once it aborts, nothing more is sent. */
  signal: AbortSignal;
  /** A watcher's sender also streams the open run, over the hub. Others only empty the outbox, over HTTP. */
  watcher?: HubListener & { lastRun(): number; status(): LiveStatus | null };
}

/** The events that speak of what the transcript holds, and so must not overtake it. */
const AFTER_LINES: Owed["kind"][] = ["stop", "notification", "subagent_stop", "end"];

/** Delivers one session: its outbox in order, with each transcript drained before the event that closes it. */
export class Sender {
  private readonly sessionId: string;
  private readonly options: SenderOptions;
  private readonly context: SendContext;
  private readonly repositories: RepositoryCache;
  private readonly status: StatusTeller;
  private current: RunStreams | null = null;

  constructor(db: Database, sessionId: string, options: SenderOptions) {
    const { log, signal, watcher = null } = options;
    this.sessionId = sessionId;
    this.options = options;
    const readRepository: DeliveryServices["readRepository"] = async (cwd) => {
      const imported = getSession(db, sessionId)?.run.repository;
      return imported === undefined ? options.services.readRepository(cwd) : imported;
    };
    this.repositories = new RepositoryCache(readRepository, (place) => apply(db, sessionId, { type: "placed", place }));
    this.context = { db, ownership: new Ownership(db, sessionId), log, signal, hub: watcher };
    this.status = new StatusTeller(this.context, sessionId, options.services);
  }

  /** Sends all that can be sent now. Throws `Unavailable` or `NotOwner` if the rest must wait. */
  async deliver(): Promise<void> {
    const { db, ownership, log, signal } = this.context;
    const failure = failureOf(db, this.sessionId);
    if (failure?.notBefore && failure.notBefore > Date.now())
      throw new Unavailable(failure.message, { notBefore: failure.notBefore });
    try {
      // Reads are synchronous, so without the pause a long rescan would starve the agent's poll.
      await ownership.renewDuring(async () => {
        while (await this.step()) await nextTurn(undefined, { signal });
      });
    } catch (error) {
      this.current?.reset();
      this.status.forget();
      if (error instanceof NotOwner || signal.aborted) throw error;
      const { kind = "down", notBefore = null } = error instanceof Unavailable ? error : {};
      const message = mask(messageOf(error));
      log(message);
      setFailure(db, this.sessionId, { kind: kind === "token" ? "token" : "server", message, notBefore });
      // The worktree will not stay as it is until the server is back.
      await this.status.askGitIfEnded();
      throw error;
    }
    if (failure) log("Delivery works again.");
    if (failure) setFailure(db, this.sessionId, null);
    if (this.current && ownership.isHeld)
      await this.status.tellLive(this.current, this.options.watcher?.status() ?? null);
  }

  get isLinked(): boolean {
    return this.current?.isLinked ?? false;
  }

  /** Whether the hub is due another try, after a spell on HTTP. */
  takeDueReconnect(): boolean {
    return this.current?.route.hub?.takeDueRetry() ?? false;
  }

  /** Takes leave of the hub while the run is still open. */
  async signOff(): Promise<void> {
    await this.current?.finish();
  }

  close(): void {
    this.closeStreams();
    this.context.ownership.release();
  }

  /** Sends one batch or one event. Returns whether there may be more. */
  private async step(): Promise<boolean> {
    const { db, ownership } = this.context;
    const session = getSession(db, this.sessionId);
    if (!session) return false;
    const { run } = session;
    const pending = this.pending();
    const isStreaming = run.announced && !run.end?.settled && run.number <= (this.options.watcher?.lastRun() ?? 0);
    if (pending.length === 0 && !isStreaming) return false;
    if (!ownership.isHeld) {
      // The last owner has moved the checkpoints and the outbox, so everything is read again.
      this.closeStreams();
      if (!ownership.tryTake(() => this.mayOwn())) throw new NotOwner();
      return true;
    }
    const [head] = pending;
    if (head) {
      await this.advance(session, head);
      return true;
    }
    const streams = this.streamsOf(run.number, run.server);
    let more = await this.sendLines(streams, session);
    for (const subagent of run.subagents)
      more = (await this.sendSubagentLines(streams, session, subagent, null)) || more;
    return more || this.pending().length > 0;
  }

  /** A session that has a watcher is that watcher's to deliver. Others stand in only while it has none. */
  private mayOwn(): boolean {
    const { db } = this.context;
    return this.options.watcher ? isWatcher(db, this.sessionId) : !watcherOf(db, this.sessionId);
  }

  private pending(): OutboxEntry[] {
    const lastRun = this.options.watcher?.lastRun() ?? Number.POSITIVE_INFINITY;
    return pendingOf(this.context.db, this.sessionId).filter(({ event }) => event.run <= lastRun);
  }

  /** Takes the outbox's first entry one step on: a batch of the lines that must precede it, or the entry itself. */
  private async advance(session: Session, entry: OutboxEntry): Promise<void> {
    const { signal } = this.context;
    const { event } = entry;
    if (event.kind === "summary") {
      // It can come after the next run's start, whose links must stay up.
      const aside = new RunStreams(this.context, event.run, event.server);
      return this.post(aside, session, entry).finally(() => aside.close());
    }
    const streams = this.streamsOf(event.run, event.server);
    if (AFTER_LINES.includes(event.kind) && (await this.sendLines(streams, this.asOf(event, session)))) return;
    if (event.kind === "subagent_stop") {
      const drain = { until: Number.MAX_SAFE_INTEGER, final: event.post, isCutShort: event.isCutShort };
      if (await this.sendSubagentLines(streams, session, event.subagent, drain)) return;
      await streams.stream(session, event.subagent.id).channel.finish(signal);
    }
    if (event.kind === "end") {
      // The drain may have come across a title, which should not have to follow the end.
      const title = this.pending().find((later) => later.event.kind === "title" && later.event.run === event.run);
      if (title) return this.post(streams, session, title);
      await streams.finish();
    }
    await this.post(streams, session, entry);
    if (event.kind === "subagent_stop") streams.closeStream(event.subagent.id);
    if (event.kind === "stop") this.repositories.forget();
    if (event.kind === "end") await this.status.tellFinal(streams);
    if (event.kind === "end") this.closeStreams();
  }

  /** A later run may have gone on in a new file, and this event's lines are then in the one before. */
  private asOf({ run, transcriptPath }: Owed, before: Session): Session {
    const session = followMove(this.context.db, before);
    if (run === session.run.number) return session;
    const earlier = VENDORS[session.vendor].earlierTranscripts?.(session.transcriptPath ?? "");
    return earlier?.includes(transcriptPath) ? { ...session, transcriptPath } : session;
  }

  private async post(streams: RunStreams, session: Session, { seq, event }: OutboxEntry): Promise<void> {
    const { db, ownership, log, signal } = this.context;
    const isSilent =
      ("post" in event && !event.post) || this.isOvertaken(event) || (await this.sentByHub(streams, session, event));
    const repository = event.kind === "start" || event.kind === "end" ? await this.repositories.of(event.cwd) : null;
    ownership.check();
    let answer: Fields = {};
    const { server } = streams.route;
    const strike = (): Promise<number> =>
      nextWantedLine(server, { sessionId: session.id, agentId: null }, signal).then(() => addStrike(db, seq));
    const status = event.kind === "end" || event.kind === "summary" ? statusOf(db, session, event.run) : null;
    try {
      if (!isSilent)
        answer = await postEvent(server, callFor(session, event, repository, status), event, signal, strike);
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      if (event.kind === "start" || event.kind === "end") await checkSessionIsTaken(server, session, signal);
      const refusal = mask(error.message);
      log(`Set aside the ${event.kind} of run ${event.run}. ${refusal}`);
      return ownership.commit(() => setAside(db, seq, refusal), signal);
    }
    if (answer.deleted === true) {
      log("The server has deleted this session, so nothing more of it is sent.");
      return ownership.commit(() => noteDeleted(db, session.id), signal);
    }
    const wantsSummary =
      event.kind === "end" && answer.generate_whats_done === true && !event.hasSummary && !session.excluded;
    await ownership.commit(() => {
      acknowledge(db, seq);
      if (event.kind === "start") noteWhatIsTaken(db, server.name, answer);
      if (wantsSummary) addSummaryJob(db, session.id, event);
    }, signal);
    if (!isSilent && (event.kind === "start" || event.kind === "end"))
      log(`The server has the ${event.kind} of run ${event.run}.`);
    if (wantsSummary && db.isInPlace()) this.options.services.startGenerator(session.id);
  }

  /** A turn's end that is posted after the next prompt's lines would show a working session as idle. */
  private isOvertaken(event: Owed): boolean {
    if (event.kind !== "stop") return false;
    const run = getSession(this.context.db, this.sessionId)?.run;
    return run?.number === event.run && run.cue?.kind === "prompted";
  }

  private async sentByHub(streams: RunStreams, session: Session, event: Owed): Promise<boolean> {
    const isRunOver = session.run.number > event.run || session.run.end?.settled;
    if (event.kind !== "title" || !streams.route.hub || (isRunOver && !drainOf(event.run, this.pending())))
      return false;
    const stream = streams.stream(session, MAIN_STREAM);
    await stream.connect(this.context.signal);
    const method = event.title.source === "prompt" && !event.isCorrection ? "SendTitle" : "UpdateTitle";
    return stream.channel.tryCall(method, [session.id, event.title.text, null, 0, 0, 0, 0], this.context.signal);
  }

  private async sendLines(streams: RunStreams, session: Session): Promise<boolean> {
    const { transcriptPath: path, cwd, excluded } = session;
    if (path === null || excluded) return false;
    const repository = session.loneSubagent ? null : await this.repositories.of(cwd);
    const drain = (): Drain | null => this.drainNow(streams.run);
    return streams.stream(session, MAIN_STREAM).step({ path, drain, repository }, this.context.signal);
  }

  private sendSubagentLines(
    streams: RunStreams,
    session: Session,
    subagent: Subagent,
    drain: Drain | null,
  ): Promise<boolean> {
    const isExcluded = (): boolean => session.excluded || this.drainNow(streams.run)?.until === 0;
    const drainNow = (): Drain | null => (isExcluded() ? NOTHING_MORE : drain);
    return streams
      .stream(session, subagent.id)
      .step({ path: subagent.transcriptPath, drain: drainNow, repository: null }, this.context.signal);
  }

  /** A spooled hook may have ended the run, and what the agent wrote after it is then not this run's to send. */
  private drainNow(run: number): Drain | null {
    this.options.services.takeInSpool(this.context.db);
    return drainOf(run, this.pending());
  }

  /** A run's links are gone before the next run's are opened. */
  private streamsOf(run: number, server: string): RunStreams {
    if (this.current?.run !== run) {
      this.closeStreams();
      this.current = new RunStreams(this.context, run, server);
    }
    return this.current;
  }

  private closeStreams(): void {
    this.current?.close();
    this.current = null;
  }
}

/** How far a run's lines go, once its end is in the outbox. */
function drainOf(run: number, pending: OutboxEntry[]): Drain | null {
  for (const { event } of pending) if (event.kind === "end" && event.run === run) return event.drain;
  return null;
}
