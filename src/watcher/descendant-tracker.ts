import type { Database } from "../base/database.ts";
import { attempt } from "../base/errors.ts";
import { listsChildren, orphansOf, type Starts, withDescendants } from "../process/descendants.ts";
import { poll } from "../process/probe.ts";
import { readMain } from "../sessions/inspect/conversation.ts";
import type { Session } from "../sessions/model/record.ts";
import { forgetFact, getFact, setFact } from "../sessions/store/facts.ts";
import { TRACES } from "../vendors/all-traces.ts";

/** Commands start just after a hook or a line, so the pause between looks is this part of the silence so far. */
const PAUSE_PER_SILENCE = 0.1;

/**
 * Notes which processes are below an agent, because once it has died nothing else ties some of them to it.
 * One that has been seen is kept until it exits, wherever it has moved.
 */
export class DescendantTracker {
  private readonly leastPauseMs = listsChildren() ? 50 : 1000;
  private readonly idlePauseMs = listsChildren() ? 4000 : 60_000;
  private timer: NodeJS.Timeout | undefined;
  private isPauseLong = true;
  private changedAt = 0;
  private lookedAt = 0;
  private resultsSeen = 0;

  constructor(
    private readonly db: Database,
    private readonly monitor: { session: Session; live: { isUnsettled: boolean } },
  ) {}

  noteChange(): void {
    this.changedAt = performance.now();
    if (this.isPauseLong) this.lookAfter(this.leastPauseMs);
  }

  /** An idle agent starts things too, such as a `!command` or an MCP server. It has no timer, and borrows the loop's turns. */
  lookIfDue(): void {
    if (performance.now() - this.lookedAt >= this.idlePauseMs) this.look();
  }

  /** A command that starts a daemon and returns is too quick for a look, so the group that its result names is searched. */
  noteResults(): void {
    const { session } = this.monitor;
    const { commandVariable } = TRACES[session.vendor];
    if (!commandVariable) return;
    const { groups, results } = readMain(session).state;
    const fresh = groups.filter(({ result, time }) => result > this.resultsSeen && time >= session.run.startedAt);
    this.resultsSeen = results;
    const orphans: Starts = Object.assign({}, ...fresh.map(({ id }) => orphansOf(id, commandVariable)));
    if (Object.keys(orphans).length > 0) this.look(orphans);
  }

  /** The last look forgets what has exited, so most sessions leave no note behind. */
  close(): void {
    clearTimeout(this.timer);
    this.look();
  }

  private lookAfter(pauseMs: number): void {
    clearTimeout(this.timer);
    this.isPauseLong = pauseMs > this.leastPauseMs;
    this.timer = setTimeout(() => {
      this.look();
      this.isPauseLong = true;
      if (this.monitor.live.isUnsettled)
        this.lookAfter(Math.max(this.leastPauseMs, (performance.now() - this.changedAt) * PAUSE_PER_SILENCE));
    }, pauseMs);
  }

  private look(orphans: Starts = {}): void {
    this.lookedAt = performance.now();
    const { id, run, loneSubagent } = this.monitor.session;
    for (const { process: agent } of run.holders) {
      if (loneSubagent || agent.start === null || poll(agent) === "unknown") continue;
      const { pid, start } = agent;
      const name = `descendants:${id}:${pid}:${start}` as const;
      // If the database is busy or full, the next look tries again.
      attempt(() => {
        const before = getFact(this.db, name)?.seen ?? {};
        const { [pid]: _, ...seen } = withDescendants({ ...before, ...orphans, [pid]: start });
        if (JSON.stringify(seen) === JSON.stringify(before)) return;
        if (Object.keys(seen).length > 0) setFact(this.db, name, { sessionId: id, agent, seen });
        else forgetFact(this.db, name);
      }, undefined);
    }
  }
}
