import type { Database } from "../base/database.ts";
import type { Identity } from "../process/identity.ts";
import { hasShellLostTerminal } from "../process/terminal.ts";
import { gatherEvidence, transcriptSize } from "../sessions/inspect/evidence.ts";
import { holds } from "../sessions/model/holders.ts";
import type { Hook, HookEvent } from "../sessions/model/hook.ts";
import type { Session } from "../sessions/model/record.ts";
import { isStraggler } from "../sessions/model/stragglers.ts";
import { forgetFact, setFact } from "../sessions/store/facts.ts";
import { apply, getSession, sessionsHeldBy } from "../sessions/store/sessions.ts";
import { filingFolder } from "../vendors/hook-payload.ts";
import { VENDORS } from "../vendors/index.ts";
import { LAUNCH_PROFILES } from "../vendors/launch-profiles.ts";
import { takeManagedHook } from "./managed.ts";

/** Looks at the world for a hook. This comes before the transaction, which then only decides and writes. */
export function prepareHook(db: Database, hook: Hook): HookEvent {
  const session = getSession(db, hook.report.id);
  const transcriptPath = choosePath(session, hook);
  const evidence = gatherEvidence(
    db,
    session,
    transcriptPath,
    hook.report.kind === "start" || hook.report.kind === "prompt",
  );
  // A first prompt can come before its transcript does.
  const isSizeKnown = hook.report.kind === "prompt" ? hook.spooledSize !== undefined : !!hook.spooledSize;
  if (isSizeKnown && transcriptPath === hook.report.transcriptPath) evidence.transcriptSize = hook.spooledSize ?? 0;
  evidence.gone.push(...(hook.spooledGone ?? []).filter((process) => session && holds(session.run, process)));
  const { kind, cwd, transcriptPath: named } = hook.report;
  // A start names the path that a transcript would have in the agent's folder, even if it is kept elsewhere.
  const filedUnder = filingFolder(cwd, kind === "start" ? named : transcriptPath);
  const source = hook.report.kind === "start" ? hook.report.source : session?.run.source;
  const isBeside = VENDORS[hook.vendor].runsBeside?.({ ...hook.report, transcriptPath }, source);
  const { signalReason } = LAUNCH_PROFILES[hook.vendor];
  return {
    type: "hook",
    hook,
    transcriptPath,
    filedUnder,
    isBeside,
    evidence,
    signalReason,
    hungUp: hungUp(session, hook),
  };
}

/** A plugin's end hook may run when its agent has gone, and then only the shell can tell that the terminal was closed. */
function hungUp(session: Session | null, { report, agent }: Hook): Identity | undefined {
  if (report.kind !== "end" || agent?.terminal !== undefined) return undefined;
  return session?.run.holders.find(
    ({ process, relay, terminal, hasOutlivedTerminal }) =>
      relay && terminal && !hasOutlivedTerminal && hasShellLostTerminal(process, terminal),
  )?.process;
}

/** Commits a hook, and returns the ids of the records that it concerned. */
export function commitHook(db: Database, event: HookEvent): string[] {
  const { vendor, report, at } = event.hook;
  return db.transaction(() => {
    setFact(db, `last hook:${vendor}`, at);
    // What follows in the transcript is not to be sent.
    if (event.hook.unrecorded) forgetFact(db, `presumed:${report.id}`);
    if (isStraggler(getSession(db, report.id), event)) return [report.id];
    const superseded = event.isBeside ? [] : supersede(db, event.hook);
    const managed = takeManagedHook(db, event);
    if (!managed) apply(db, report.id, event);
    return [...superseded, ...(managed ?? [report.id])];
  });
}

/** For a managed session's hook that was made up because its agent fired none. It is no sign that hooks work. */
export function takeMissedHook(db: Database, hook: Hook): string[] {
  const event = prepareHook(db, hook);
  return db.transaction(() => takeManagedHook(db, event)) ?? [];
}

/** A process that hosts one session at a time has left its old conversation when it shows up in a new one. */
function supersede(db: Database, { report, agent, at }: Hook): string[] {
  if (!agent || agent.sessionLock !== null || (report.kind !== "start" && report.kind !== "prompt")) return [];
  const held = sessionsHeldBy(db, agent.process);
  const hasMoved = !held.some(({ id }) => id === report.id);
  const left = held.filter((session) => {
    const { id, vendor, run, managed } = session;
    if (id === report.id || managed) return false;
    // What runs beside a conversation is left along with it, unless it is in a turn.
    const isInTurn = run.cue?.kind === "prompted" || run.cue?.kind === "asking";
    return (hasMoved && !isInTurn) || !VENDORS[vendor].runsBeside?.(session, run.source);
  });
  for (const { id } of left) apply(db, id, { type: "superseded", process: agent.process, at });
  return left.map(({ id }) => id);
}

/** On a resume, agents name a path that does not exist or a throwaway file, so a start never displaces a real transcript. */
function choosePath(session: Session | null, { report }: Hook): string | null {
  const known = session?.transcriptPath ?? null;
  const named = report.transcriptPath;
  if (named === null || named === known) return known;
  if (transcriptSize(known) === 0) return named;
  return report.kind !== "start" && transcriptSize(named) > 0 ? named : known;
}
