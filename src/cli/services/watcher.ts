import { startRecoveryIfNeeded } from "../../recovery/work.ts";
import type { WatcherServices } from "../../watcher/watch-loop.ts";
import { DELIVERY_SERVICES } from "./delivery.ts";
import { SUPERVISOR_SERVICES } from "./supervisor.ts";

export const WATCHER_SERVICES: WatcherServices = {
  ...SUPERVISOR_SERVICES,
  ...DELIVERY_SERVICES,
  startRecoveryIfNeeded,
};
