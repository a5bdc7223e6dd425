// Which processes an ended session has left running. Whatever is in doubt is not a leftover.

import type { ProcessRow } from "../../process/table.ts";

/** What is known of the processes of one realm. Sessions are named by their ids. */
export interface Clues {
  rows: ProcessRow[];
  /** The ended session that a process's own environment names. */
  namedBy(row: ProcessRow): string | undefined;
  /** The ended session whose dead agent it was seen below. */
  seenBy(row: ProcessRow): string | undefined;
  /** The ended session of a process group whose leader has just been ended. */
  formerGroups: Map<number, string>;
  /** The agents that live, less those that host many sessions. */
  running: Set<number>;
  /** The process that is asking. */
  asker: number;
  /** Whether it names a session that is not over, or was seen below an agent that lives. */
  isInUse(row: ProcessRow): boolean;
  /** Asked only about a process that would otherwise be a leftover. */
  kindOf(row: ProcessRow): Kind;
}

/**
 * - `ours`: a process of lastword's.
 * - `shared`: a program that the user may have gone on to use for other work, such as tmux.
 * - `host`: an agent's daemon, whose children belong to the sessions that they name.
 * - `unclear`: it is in another PID namespace, or cannot be described.
 */
export type Kind = "plain" | "ours" | "shared" | "host" | "unclear";

type Verdict = { is: "left"; sessionId: string } | { is: "stranger" | "spared" } | { is: "hosted"; host: ProcessRow };

const STRANGER: Verdict = { is: "stranger" };
const SPARED: Verdict = { is: "spared" };

/** The session of each leftover. A parent comes before its children. */
export function attribute(clues: Clues): Map<ProcessRow, string> {
  // The first process adopts every orphan, so being below it says nothing.
  const rows = new Map(clues.rows.filter(({ pid, zombie }) => pid > 1 && !zombie).map((row) => [row.pid, row]));
  const verdicts = new Map<number, Verdict>();
  const left = new Map<ProcessRow, string>();
  const needed = new Set(clues.running);
  const asking = withAncestors(new Set([clues.asker]), rows);

  function verdictOf(pid: number): Verdict {
    const row = rows.get(pid);
    if (!row || verdicts.has(pid)) return verdicts.get(pid) ?? STRANGER;
    // A group's leader may be the process itself, or below it.
    verdicts.set(pid, STRANGER);
    const verdict = judge(row, verdictOf(row.parentPid));
    verdicts.set(pid, verdict);
    if (verdict.is === "left") left.set(row, verdict.sessionId);
    return verdict;
  }

  function judge(row: ProcessRow, parent: Verdict): Verdict {
    if (parent.is === "spared" || clues.running.has(row.pid) || clues.isInUse(row)) return SPARED;
    const sessionId = parent.is === "hosted" ? hostedSession(row, parent.host) : sessionOf(row, parent);
    if (sessionId === undefined) return parent;
    // The shell that is asking is in use, with all its jobs.
    if (asking.has(row.pid)) return SPARED;
    const kind = clues.kindOf(row);
    if (kind === "ours" || kind === "host") needed.add(row.pid);
    if (kind === "host") return { is: "hosted", host: row };
    return kind === "plain" ? { is: "left", sessionId } : SPARED;
  }

  /** What a daemon has inherited from whoever started it, it passes on to every session's commands. */
  function hostedSession(row: ProcessRow, host: ProcessRow): string | undefined {
    const named = clues.namedBy(row);
    return named === clues.namedBy(host) ? undefined : named;
  }

  function sessionOf(row: ProcessRow, parent: Verdict): string | undefined {
    const own = clues.namedBy(row) ?? (parent.is === "left" ? parent.sessionId : clues.seenBy(row));
    if (own !== undefined) return own;
    const leader = verdictOf(row.groupId);
    if (leader.is === "left") return leader.sessionId;
    return rows.has(row.groupId) ? undefined : clues.formerGroups.get(row.groupId);
  }

  for (const pid of rows.keys()) verdictOf(pid);
  // A wrapper passes its signals on, or takes its child with it.
  const wrappers = withAncestors(needed, rows);
  return new Map([...left].filter(([{ pid }]) => !wrappers.has(pid)));
}

function withAncestors(pids: Set<number>, rows: Map<number, ProcessRow>): Set<number> {
  const all = new Set(pids);
  for (const pid of all) all.add(rows.get(pid)?.parentPid ?? 0);
  return all;
}
