/** The times are the client's own, in milliseconds, and null where it gave none. Only those are ever compared. */
export interface RunTimes {
  id: number;
  startedAt: number | null;
  endedAt: number | null;
  /** False for a run known only from its lines or its end. */
  hasStart: boolean;
  isOpen: boolean;
  /** The server has presumed its end. That end has no `endedAt`, because its time is not the client's. */
  isLapsed: boolean;
}

/** Open a new run; describe the latest run, whose start was missing; or change nothing. */
export type StartVerdict = "open" | "describe" | "ignore";

/** What a start that has not been seen before means. `runs` is oldest first. */
export function judgeStart(runs: readonly RunTimes[], startedAt: number | null): StartVerdict {
  const latest = runs.at(-1);
  if (!latest) return "open";
  const isBefore = (time: number | null): boolean => startedAt !== null && time !== null && startedAt < time;
  if (!latest.hasStart && (latest.isOpen || latest.isLapsed || isBefore(latest.endedAt))) return "describe";
  if (runs.some((run) => isBefore(run.startedAt) || isBefore(run.endedAt))) return "ignore";
  // A start with no time cannot be told from a repeat, and agents send one in mid-run when they compact.
  return latest.isOpen && startedAt === null ? "ignore" : "open";
}

/** The run that an end belongs to: the last one that had begun by then. */
export function runEndedAt<Run extends RunTimes>(runs: readonly Run[], endedAt: number | null): Run | undefined {
  if (endedAt === null) return runs.at(-1);
  const named = runs.find((run) => run.endedAt === endedAt);
  const earliestStart = (index: number): number =>
    runs[index]?.startedAt ?? runs[index - 1]?.endedAt ?? Number.NEGATIVE_INFINITY;
  return named ?? runs.findLast((_, index) => earliestStart(index) <= endedAt) ?? runs[0];
}
