import type { Database } from "../base/database.ts";
import { messageOf } from "../base/errors.ts";
import type { Log } from "../base/log.ts";
import { Bell } from "../base/wakeup.ts";
import { Courier } from "../delivery/courier.ts";
import type { DeliveryServices } from "../delivery/services.ts";
import type { Session } from "../sessions/model/record.ts";
import { isLive } from "../sessions/model/record.ts";
import type { SupervisorServices } from "../supervisor/context.ts";
import { createSupervisor, type Supervisor } from "../supervisor/supervisor.ts";
import { DeliveryLoop } from "./delivery-loop.ts";
import { Departure, handOver, type Reason, unregisterUnlessChanged } from "./departure.ts";
import { Pulse } from "./pulse.ts";
import { RunKeeper } from "./run-keeper.ts";

/** Waiting for the database blocks the poll, and the next turn tries again anyway. */
const BUSY_TIMEOUT_MS = 200;
const SIGNALS = ["SIGTERM", "SIGINT", "SIGHUP"] as const;

export type WatcherServices = DeliveryServices & SupervisorServices;

/** Watches one session until it is time to exit. The caller has registered this process as its watcher. */
export async function watchSession(
  db: Database,
  services: WatcherServices,
  session: Session,
  log: Log,
): Promise<Reason> {
  const { bell, keeper, delivery, departure } = assemble(db, services, session, log);
  const tolerating = toleratingFailure(log);
  const pulse = new Pulse(bell.ring, () => tolerating(() => keeper.glance()));
  let supervisor: Supervisor | undefined;

  for (;;) {
    tolerating(() => keeper.turn());
    if (keeper.session.managed && isLive(keeper.session) && !keeper.displaced) {
      supervisor ??= createSupervisor(db, services, log, bell.ring);
      tolerating(() => supervisor?.step(keeper.session));
    }
    delivery.reconnectIfDue();

    const reason = supervisor?.isBusy() ? null : departure.due(keeper, delivery);
    if (reason && (tolerating(() => unregisterUnlessChanged(db, keeper.session)) !== false || departure.isOverBudget)) {
      await delivery.stop();
      pulse.stop();
      keeper.close();
      tolerating(() => handOver(db, keeper.session, reason, log));
      return reason;
    }
    pulse.rest(keeper.session.run.holders, keeper.isCalm && !departure.isNear);
    await bell.wait();
  }
}

interface Parts {
  bell: Bell;
  keeper: RunKeeper;
  delivery: DeliveryLoop;
  departure: Departure;
}

function assemble(db: Database, services: DeliveryServices, session: Session, log: Log): Parts {
  db.setBusyTimeout(BUSY_TIMEOUT_MS);
  const bell = new Bell();
  const departure = new Departure();
  const keeper = new RunKeeper(db, services, session, log, { loop: bell.ring, delivery: () => delivery.wake() });
  const createCourier = (signal: AbortSignal): Courier =>
    new Courier(db, session.id, {
      services,
      log,
      signal,
      watcher: {
        lastRun: () => keeper.lastRun,
        onDropped: () => delivery.wake(),
        onStopWatcher: (run, reason) => keeper.requestStop(run, reason),
      },
    });
  const delivery: DeliveryLoop = new DeliveryLoop(createCourier, () => {
    if (departure.reason) bell.ring();
  });
  for (const signal of SIGNALS) {
    process.on(signal, () => {
      log(`Got ${signal}.`);
      departure.noteSignal(signal);
      if (signal === "SIGTERM") toleratingFailure(log)(() => keeper.noteTermination());
      bell.ring();
    });
  }
  return { bell, keeper, delivery, departure };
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
