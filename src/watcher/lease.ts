import { watch } from "node:fs";
import type { Database } from "../base/database.ts";
import { attempt } from "../base/errors.ts";
import { Server } from "../client/server.ts";
import { renewSecondsOf } from "../config/terms.ts";
import { isCi, isContainer } from "../process/container.ts";
import { presencePath, touchPresence } from "../process/presence.ts";
import { ownIdentity } from "../process/probe.ts";
import type { Session } from "../sessions/model/record.ts";
import { getFact } from "../sessions/store/facts.ts";
import { failureOf } from "../sessions/store/failures.ts";

/** SignalR pings this often, and a server counts that as a renewal. */
const PING_SECONDS = 15;

/** Shows the server, and whoever shares the home, that this watcher lives. It runs apart from delivery, which may be stuck. */
export class LeaseKeeper {
  private readonly stopping = new AbortController();
  private server: Server | null = null;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly db: Database,
    private readonly session: () => Session,
    private readonly isLinked: () => boolean,
  ) {
    this.schedule();
  }

  stop(): void {
    this.stopping.abort();
    clearTimeout(this.timer);
    this.server?.close();
  }

  private schedule(): void {
    const seconds = renewSecondsOf(this.session().run.leaseSeconds);
    const renew = async (): Promise<void> => {
      // Delivery reports a server that is down, and the next renewal is the retry.
      await this.renew(seconds).catch(() => {});
      if (!this.stopping.signal.aborted) this.schedule();
    };
    this.timer = setTimeout(renew, seconds * 1000).unref();
  }

  private async renew(seconds: number): Promise<void> {
    const { id, run, loneSubagent } = this.session();
    if (isContainer(ownIdentity())) touchPresence(ownIdentity());
    if ((seconds >= PING_SECONDS && this.isLinked()) || !run.announced || run.end?.settled || loneSubagent) return;
    const isAskedToWait = (failureOf(this.db, id)?.notBefore ?? 0) > Date.now();
    if (isAskedToWait || !getFact(this.db, `takes lease:${run.server}`)) return;
    if (this.server?.name !== run.server) {
      this.server?.close();
      this.server = new Server(run.server);
    }
    const body = { session_id: id, started_at: new Date(run.startedAt).toISOString() };
    const timeoutMs = Math.min(Math.max(seconds, 2), 10) * 1000;
    await this.server.call({ method: "POST", path: "/hooks/lease", body, timeoutMs }, this.stopping.signal);
  }
}

/** Where an end hook waits for its watcher, it cannot wait for the next poll as well. */
export function wakeOnTouch(wake: () => void): void {
  if (!isContainer(ownIdentity()) && !isCi(process.env)) return;
  attempt(() => watch(presencePath(ownIdentity()), { persistent: false }, wake).on("error", () => {}), null);
}
