import type { Database } from "../base/database.ts";
import { type Usage, usageOf } from "../process/usage.ts";
import { findLeftovers, type Leftover, measured } from "../sessions/inspect/leftovers.ts";
import { type Receipt, withReceipts } from "../sessions/inspect/receipt.ts";
import { type Status, statusOf } from "../sessions/inspect/status.ts";
import type { Session } from "../sessions/model/record.ts";
import { withManagedStatus } from "../supervisor/status.ts";
import { leftoverJson } from "./leftover-words.ts";

/** All that `ls` and `show` know of a session. */
export interface View {
  session: Session;
  status: Status;
  receipt: Receipt;
  usage: Usage | null;
  leftovers: Leftover[];
}

/** `found` is the leftovers of all sessions, for a caller that has them already. */
export async function viewsOf(db: Database, sessions: Session[], found?: Leftover[]): Promise<View[]> {
  const all = found ?? (await measured(findLeftovers(db)));
  const views = withReceipts(db, sessions).map(({ session, receipt }): View => {
    const status = statusOf(db, session);
    const leftovers = all.filter((each) => each.session.id === session.id);
    return {
      session,
      status: session.managed ? withManagedStatus(session, status) : status,
      receipt,
      usage: null,
      leftovers,
    };
  });
  const usages = await usageOf(views.flatMap(({ status }) => status.pid ?? []));
  for (const view of views) view.usage = usages.get(view.status.pid ?? 0) ?? null;
  return views;
}

const iso = (time: number | undefined): string | null => (time === undefined ? null : new Date(time).toISOString());

/** A row of `ls --json`. Programs rely on these fields, so they can be added to but not changed. */
export function toJson({ session, status, receipt, usage, leftovers }: View): Record<string, unknown> {
  const { run, managed } = session;
  return {
    id: session.id,
    name: session.name,
    title: session.title?.text ?? null,
    vendor: session.vendor,
    mode: managed ? "managed" : "observed",
    state: status.state,
    activity: status.activity,
    end_reason: run.end?.reason ?? null,
    end_detail: run.end?.detail ?? null,
    ephemeral: managed?.ephemeral ?? session.oneShot,
    ending: run.end?.lastTurn?.kind ?? null,
    cwd: session.cwd,
    repository: session.place?.repository ?? null,
    branch: session.place?.branch ?? null,
    transcript_path: session.transcriptPath,
    pid: status.pid,
    watcher_pid: status.watcherPid,
    unmonitored: status.unmonitored,
    terminal_gone: status.isTerminalGone,
    cpu_percent: usage?.cpuPercent ?? null,
    memory_bytes: usage?.memoryBytes ?? null,
    leftovers: leftovers.map(leftoverJson),
    started_at: iso(run.startedAt),
    ended_at: iso(run.end?.endedAt),
    lines_sent: receipt.linesSent,
    gaps: receipt.gaps.length,
    undelivered: receipt.undelivered,
    delivery_problem: deliveryProblem(receipt),
  };
}

export function deliveryProblem({ failure, refused }: Receipt): string | null {
  const vital = refused.find(({ kind }) => kind === "start" || kind === "end");
  return failure?.message ?? (vital ? `The server refused the ${vital.kind}: ${vital.refusal}` : null);
}
