import { type Identity, isFromEarlierBoot, isSameProcess } from "../../process/identity.ts";
import type { Realm } from "../../process/table.ts";
import { WATCHER_LOST } from "../../protocol/views.ts";
import { noteDepartures } from "./departures.ts";
import { endedByLastword, PARENT_EXITED, type ProposedEnd } from "./end.ts";
import type { Holder, Run, Step } from "./record.ts";
import { closeRun, cross, type Opening, openNextRun } from "./run.ts";

/** What was seen of a session just before a transition. "Gone" is for ever, so it cannot go stale. */
export interface Evidence {
  realm: Realm;
  gone: Identity[];
  /** When the run was last known alive. */
  lastAliveAt: number;
  transcriptSize: number;
  /** The run is over, and its transcript crossed the threshold before any watcher saw it. */
  crossedUnseen?: boolean;
  /** Those gone were in a container that has `stopped`, or has been `silent` for so long that they are presumed gone. */
  container?: "stopped" | "silent";
}

export function holds(run: Run, process: Identity): boolean {
  return run.holders.some((holder) => isSameProcess(holder.process, process));
}

function remaining(run: Run, leavers: Identity[]): Holder[] {
  return run.holders.filter((holder) => !leavers.some((leaver) => isSameProcess(holder.process, leaver)));
}

function holdersAmong(run: Run, processes: Identity[]): Holder[] {
  const others = remaining(run, processes);
  return run.holders.filter((holder) => !others.includes(holder));
}

/** Whether no process is left of a run. With no process to watch, only a reboot or its lease says so. */
export function hasNoLiveHolder(
  run: Run,
  { gone, realm, container }: Pick<Evidence, "gone" | "realm" | "container">,
): boolean {
  if (run.holders.length > 0) return remaining(run, gone).length === 0;
  return isFromEarlierBoot(run.realm, realm) || container !== undefined;
}

/** A run ends when its last holder leaves. */
export function leave(step: Step, leavers: Identity[], ending: ProposedEnd): void {
  const { run } = step.session;
  if (run.end || run.holders.length === 0) return;
  const staying = remaining(run, leavers);
  noteDepartures(step.session, holdersAmong(run, leavers), ending.at);
  if (staying.length > 0) run.holders = staying;
  else closeRun(step, ending);
}

export function endOfGone(run: Run, { realm, container, lastAliveAt: at }: Evidence): ProposedEnd {
  if (container === "silent") return endedByLastword(WATCHER_LOST, at);
  const cause = isFromEarlierBoot(run.realm, realm) ? "reboot" : "agent_gone";
  return { at, cause, reason: PARENT_EXITED, diedOf: container && "container_stopped" };
}

export function dropGoneHolders(step: Step, evidence: Evidence): void {
  const { run } = step.session;
  noteDepartures(step.session, holdersAmong(run, evidence.gone), evidence.lastAliveAt, evidence.container !== "silent");
  const ending = endOfGone(run, evidence);
  if (hasNoLiveHolder(run, evidence)) closeRun(step, ending);
  else leave(step, evidence.gone, ending);
}

/** Makes the opening's holder hold the conversation: beside the live holders if there are any, else in a new run. */
export function join(step: Step, opening: Opening, evidence: Evidence): void {
  const { holder } = opening;
  const isHolder = (): boolean => holder !== null && holds(step.session.run, holder.process);
  if (evidence.crossedUnseen) cross(step);
  if (!isHolder()) dropGoneHolders(step, evidence);
  openNextRun(step, opening, evidence.transcriptSize);
  if (holder && !isHolder()) step.session.run.holders.push(holder);
}
