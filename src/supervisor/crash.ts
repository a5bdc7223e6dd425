import { constants } from "node:os";
import type { Crash } from "../sessions/model/managed/record.ts";
import { LAUNCH_PROFILES } from "../vendors/launch-profiles.ts";
import type { VendorName } from "../vendors/names.ts";

/** A shell reports a death by signal N as this plus N. */
const SIGNAL_BASE = 128;

/** Null for a clean exit. */
export function crashOf(vendor: VendorName, status: number, screen: string): Crash | null {
  if (status === 0 || LAUNCH_PROFILES[vendor].quitStatuses.includes(status)) return null;
  const [signal] = Object.entries(constants.signals).find(([, number]) => number === status - SIGNAL_BASE) ?? [];
  return { note: `exit ${status}${signal ? `, ${signal}` : ""}`, cause: signal ? "signal" : "exit", detail: screen };
}
