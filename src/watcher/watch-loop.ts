import type { Database } from "../base/database.ts";
import { messageOf } from "../base/errors.ts";
import type { Log } from "../base/log.ts";
import { Wakeup } from "../base/wakeup.ts";
import { Sender } from "../delivery/sender.ts";
import type { DeliveryServices } from "../delivery/services.ts";
import { holdPresence } from "../process/presence.ts";
import { ownIdentity } from "../process/probe.ts";
import type { Session } from "../sessions/model/record.ts";
import { isLive } from "../sessions/model/record.ts";
import type { SupervisorServices } from "../supervisor/context.ts";
import { createSupervisor, type Supervisor } from "../supervisor/supervisor.ts";
import { DeliveryLoop } from "./delivery-loop.ts";
import { ExitPlan, type ExitReason, handOver, unregisterUnlessChanged } from "./exit-plan.ts";
import { LeaseKeeper, wakeOnTouch } from "./lease.ts";
import { PollTimer } from "./poll-timer.ts";
import { type MonitorServices, RunMonitor } from "./run-monitor.ts";

/** Waiting for the database blocks the poll, and the next turn tries again anyway. */
const BUSY_TIMEOUT_MS = 200;
export const SIGNALS = ["SIGTERM", "SIGINT", "SIGHUP"] as const;

export type WatcherServices = DeliveryServices & SupervisorServices & MonitorServices;

/** Watches one session until it is time to exit. The caller has registered this process as its watcher. */
export async function watchSession(
  db: Database,
  services: WatcherServices,
  session: Session,
  log: Log,
): Promise<ExitReason> {
  holdPresence(ownIdentity());
  const { wakeup, monitor, delivery, exit } = assemble(db, services, session, log);
  const lease = new LeaseKeeper(
    db,
    () => monitor.session,
    () => delivery.isLinked,
  );
  wakeOnTouch(wakeup.notify);
  const tolerating = toleratingFailure(log);
  const timer = new PollTimer(wakeup.notify, () => tolerating(() => monitor.hasChanged()));
  let supervisor: Supervisor | undefined;

  for (;;) {
    tolerating(() => monitor.turn());
    if (monitor.session.managed && isLive(monitor.session) && !monitor.displaced) {
      supervisor ??= createSupervisor(db, services, log, wakeup.notify);
      tolerating(() => supervisor?.step(monitor.session));
    }
    delivery.reconnectIfDue();

    const reason = supervisor?.isBusy() ? null : exit.due(monitor, delivery);
    if (reason && (tolerating(() => unregisterUnlessChanged(db, monitor.session)) !== false || exit.isOverBudget)) {
      lease.stop();
      await delivery.stop();
      timer.stop();
      monitor.close();
      tolerating(() => handOver(db, monitor.session, reason, log));
      return reason;
    }
    timer.schedule(monitor.session.run.holders, monitor.isCalm && !exit.isNear);
    await wakeup.wait();
  }
}

interface Parts {
  wakeup: Wakeup;
  monitor: RunMonitor;
  delivery: DeliveryLoop;
  exit: ExitPlan;
}

function assemble(db: Database, services: WatcherServices, session: Session, log: Log): Parts {
  db.setBusyTimeout(BUSY_TIMEOUT_MS);
  const wakeup = new Wakeup();
  const exit = new ExitPlan();
  const monitor = new RunMonitor(db, services, session, log, {
    loop: wakeup.notify,
    delivery: () => delivery.wake(),
    retry: () => delivery.hurry(),
  });
  const createSender = (signal: AbortSignal): Sender =>
    new Sender(db, session.id, {
      services,
      log,
      signal,
      watcher: {
        lastRun: () => monitor.lastRun,
        status: () => monitor.live.status,
        onDropped: () => delivery.wake(),
        onStopWatcher: (run, reason) => monitor.requestStop(run, reason),
      },
    });
  const delivery: DeliveryLoop = new DeliveryLoop(createSender, () => {
    if (exit.reason) wakeup.notify();
  });
  for (const signal of SIGNALS) {
    process.on(signal, () => {
      log(`Got ${signal}.`);
      exit.noteSignal(signal);
      if (signal === "SIGTERM") toleratingFailure(log)(() => monitor.noteTermination());
      wakeup.notify();
    });
  }
  return { wakeup, monitor, delivery, exit };
}

/** A locked database or a full disk may pass, so a failure is logged and the loop goes on. */
function toleratingFailure(log: Log): <Result>(work: () => Result) => Result | undefined {
  return (work) => {
    try {
      return work();
    } catch (error) {
      log(messageOf(error));
      return undefined;
    }
  };
}
