import type { Database } from "../base/database.ts";
import { messageOf } from "../base/errors.ts";
import { Refused, Unavailable } from "../client/errors.ts";
import type { Status } from "../protocol/wire.ts";
import type { Session } from "../sessions/model/record.ts";
import { deliveriesOf } from "../sessions/store/deliveries.ts";
import { getFact, setFact, takesStatus } from "../sessions/store/facts.ts";
import { getSession } from "../sessions/store/sessions.ts";
import type { RunStreams, SendContext } from "./run-streams.ts";
import type { DeliveryServices } from "./services.ts";

const MAX_GAPS_TOLD = 1000;
/** Lines and the end wait behind it. */
const TIMEOUT_MS = 2000;

export type LiveStatus = Pick<Status, "activity" | "hint" | "worktree"> & { run: number };

/** Null if the server takes no status, or nothing is known of the run any more. */
export function statusOf(db: Database, session: Session, run: number, live: LiveStatus | null = null): Status | null {
  const { id, run: latest, excluded, loneSubagent } = session;
  if (run !== latest.number || excluded || loneSubagent || !takesStatus(db, latest.server)) return null;
  const final = getFact(db, `worktree:${id}`);
  const known = latest.end
    ? {
        activity: null,
        hint: latest.end.lastTurn?.hint ?? null,
        worktree: final?.run === run ? final.worktree : null,
      }
    : live && { activity: live.activity, hint: live.hint, worktree: live.worktree };
  if (!known) return null;
  const gaps = deliveriesOf(db, [id]).flatMap((delivery) => delivery.gaps.slice(0, MAX_GAPS_TOLD));
  return {
    started_at: new Date(latest.startedAt).toISOString(),
    ...known,
    gaps: gaps.map(({ agentId, line, cause, bytes }) => ({ agent_id: agentId || null, line, cause, bytes })),
  };
}

/** A status is a state and not an event, so it is not in the outbox: only the latest matters, and failing to tell it holds nothing up. */
export class StatusTeller {
  private told: { live: LiveStatus; gapsSaved: number } | null = null;
  private gitAskedFor = 0;

  constructor(
    private readonly context: SendContext,
    private readonly sessionId: string,
    private readonly services: Pick<DeliveryServices, "finalWorktree">,
  ) {}

  /** Call it once the lines that it speaks of have been sent. */
  async tellLive(streams: RunStreams, live: LiveStatus | null): Promise<void> {
    const { gapsSaved, run } = streams;
    if (live?.run !== run || (this.told?.live === live && this.told.gapsSaved === gapsSaved)) return;
    const session = getSession(this.context.db, this.sessionId);
    if (session && !session.run.end && (await this.post(streams, statusOf(this.context.db, session, run, live))))
      this.told = { live, gapsSaved };
  }

  /** For after the end. If it fails, the summary carries the same. */
  async tellFinal(streams: RunStreams): Promise<void> {
    await this.askGitIfEnded();
    const session = getSession(this.context.db, this.sessionId);
    if (session) await this.post(streams, statusOf(this.context.db, session, streams.run));
  }

  /** Git is asked only once the end has been posted or has failed, so that it cannot delay one. */
  async askGitIfEnded(): Promise<void> {
    const { db } = this.context;
    const session = getSession(db, this.sessionId);
    if (!session?.run.end || session.excluded || session.loneSubagent || this.gitAskedFor === session.run.number)
      return;
    this.gitAskedFor = session.run.number;
    await this.services.finalWorktree(db, session);
  }

  /** The server may have lost what it was told. */
  forget(): void {
    this.told = null;
  }

  /** False if it is worth telling again. */
  private async post({ route: { server } }: RunStreams, status: Status | null): Promise<boolean> {
    const { db, signal, log } = this.context;
    const body = { session_id: this.sessionId, ...status };
    try {
      if (status) await server.call({ method: "POST", path: "/hooks/status", body, timeoutMs: TIMEOUT_MS }, signal);
      return true;
    } catch (error) {
      if (!signal.aborted) log(`The server did not take a status: ${messageOf(error)}`);
      const isOlderServer = error instanceof Unavailable && error.status === 404;
      if (isOlderServer) setFact(db, `takes status:${server.name}`, false);
      return isOlderServer || error instanceof Refused;
    }
  }
}
