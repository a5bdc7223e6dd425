import type { Database } from "../base/database.ts";
import { messageOf } from "../base/errors.ts";
import type { Log } from "../base/log.ts";
import { loadSettings } from "../config/settings-file.ts";
import { AwakeClock } from "../process/awake-clock.ts";
import { poll } from "../process/probe.ts";
import { RETURN_DELAYS_MS } from "../sessions/model/managed/progress.ts";
import type { Sleep } from "../sessions/model/managed/record.ts";
import { destinationOf, isManaged, type ManagedSession } from "../sessions/model/managed/session.ts";
import type { Session } from "../sessions/model/record.ts";
import { needsSupervisor } from "../sessions/model/record.ts";
import { liveSessions } from "../sessions/store/sessions.ts";
import type { Context, SupervisorServices } from "./context.ts";
import { savedEnvironment } from "./environment.ts";
import { launch } from "./launching.ts";
import { MessageTyper } from "./message-typer.ts";
import { catchUp, intend, isLostWithRealm, report } from "./records.ts";
import { beginSleep, isEvictable } from "./sleep.ts";
import { freeSlots, holdsSlot, relievePressure } from "./slots.ts";
import { carryOutStop, hasPaneEnded, noteEnd } from "./stopping.ts";
import { Tmux } from "./tmux.ts";

export interface Supervisor {
  /** Called on every turn of the watch loop, and must not block it: slow work goes on in the background. */
  step(session: Session): void;
  /** Whether background work is under way that the watcher must not exit in the middle of. */
  isBusy(): boolean;
}

type Job = (context: Context) => Promise<unknown>;

const RETRY_MS = 1000;
const SETTINGS_EVERY_MS = 2000;

/** `wake` turns the watch loop at once. */
export function createSupervisor(db: Database, services: SupervisorServices, log: Log, wake: () => void): Supervisor {
  const planner = new Planner(db, log);
  let isBusy = false;
  let retryAt = 0;
  // A shutdown takes the panes too, and bringing them back is then for `restore`.
  let isShuttingDown = false;
  process.on("SIGTERM", () => {
    isShuttingDown = true;
  });
  return {
    isBusy: () => isBusy,
    step(session) {
      if (isBusy || !isManaged(session) || !needsSupervisor(session) || performance.now() < retryAt) return;
      if (isShuttingDown && session.state === "starting") return;
      const job = planner.nextJob(session);
      if (!job) return;
      const tmux = new Tmux(savedEnvironment(session.managed.key) ?? process.env);
      isBusy = true;
      job({ db, tmux, services })
        .catch((error) => {
          log(messageOf(error));
          retryAt = performance.now() + RETRY_MS;
        })
        .finally(() => {
          isBusy = false;
          wake();
        });
    },
  };
}

/** Picks the one thing to do next. Only timers live here: all else is in the record, for any successor to go on from. */
class Planner {
  private readonly db: Database;
  private readonly log: Log;
  private readonly typer: MessageTyper;
  private readonly clock = new AwakeClock();
  private readonly timers = new Map<string, { about: unknown; since: number }>();
  private idleMs = 0;

  constructor(db: Database, log: Log) {
    this.db = db;
    this.log = log;
    this.typer = new MessageTyper(db, log);
  }

  nextJob(session: ManagedSession): Job | null {
    const { db, log } = this;
    const { state, managed } = session;
    if (isLostWithRealm(session)) return async () => catchUp(db, session);
    for (const client of managed.clients) {
      if (poll(client) === "gone") intend(db, session, { type: "detach", client, at: Date.now() });
    }
    const isAskedToStop =
      state === "stopping" && (destinationOf(session) !== "hibernated" || managed.stopping?.signalled);
    if (!isAskedToStop && hasPaneEnded(session, poll)) return (context) => noteEnd(context, session, log);
    if (state === "stopping") return (context) => carryOutStop(context, session, log);
    return state === "starting" ? this.whileStarting(session) : this.whileRunning(session);
  }

  private whileStarting(session: ManagedSession): Job | null {
    const { db, log } = this;
    const { queued, vanished, launches } = session.managed;
    if (!queued) {
      const isDue = this.elapsed("return", launches) >= (RETURN_DELAYS_MS[vanished - 1] ?? 0);
      return isDue ? (context) => launch(context, session, log) : null;
    }
    if (freeSlots(db) > 0) {
      return async () => db.transaction(() => freeSlots(db) > 0 && report(db, session, { type: "admitted" }));
    }
    const isRoomComing = liveSessions(db).some((other) => holdsSlot(other) && destinationOf(other) === "hibernated");
    return !isRoomComing && this.every("pressure", RETRY_MS) ? (context) => relievePressure(context) : null;
  }

  private whileRunning(session: ManagedSession): Job | null {
    const { deserted, activeAt } = session.managed;
    const message = this.typer.due(session);
    if (message) return (context) => this.typer.type(context, session, message);
    if (deserted) {
      return async (context) => {
        if (isEvictable(session)) await this.sleep(context, session, "empty");
        report(this.db, session, { type: "eviction_considered", leftAt: activeAt });
      };
    }
    if (this.every("settings", SETTINGS_EVERY_MS)) this.idleMs = loadSettings()["sessions.idleMinutes"] * 60_000;
    if (this.elapsed("idle", activeAt) < this.idleMs || this.idleMs === 0) return null;
    // Whatever blocks it now, it will not have been quiet for long enough until a whole timeout later.
    this.timers.delete("idle");
    return (context) => this.sleep(context, session, "idle");
  }

  private async sleep(context: Context, session: ManagedSession, trigger: Sleep["trigger"]): Promise<void> {
    const blockers = await beginSleep(context, session, trigger);
    this.log(
      blockers.length === 0 ? `Going to sleep (${trigger}).` : `Staying awake because ${blockers.join(", and ")}.`,
    );
  }

  /** Awake time since `about` last changed. */
  private elapsed(name: string, about: unknown): number {
    const now = this.clock.read();
    const timer = this.timers.get(name);
    if (timer && timer.about === about) return now - timer.since;
    this.timers.set(name, { about, since: now });
    return 0;
  }

  /** True at the first call, and then once in each period. */
  private every(name: string, ms: number): boolean {
    if (this.timers.has(name) && this.elapsed(name, null) < ms) return false;
    this.timers.set(name, { about: null, since: this.clock.read() });
    return true;
  }
}
