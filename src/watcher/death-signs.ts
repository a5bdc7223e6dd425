import { type Identity, isSameProcess } from "../process/identity.ts";
import { findOomCounter, oomKills, waitStatusOf } from "../process/kills.ts";
import { hasLostTerminal, hasShellLostTerminal } from "../process/terminal.ts";
import type { DeathCause } from "../protocol/views.ts";
import type { HolderNote } from "../sessions/model/deaths.ts";
import type { Holder, Session } from "../sessions/model/record.ts";

/** Signs say nothing of a death if they were last looked at longer ago than this. */
const FRESH_MS = 7000;
/** An agent that lives this long after a hangup has not died of it. */
const HANGUP_MS = 10_000;
const KILLED = 9;
/** By the signal itself, or by exiting as a shell would report it. */
const HUNG_UP = [1, 129 << 8];

export interface Signs {
  /** Its cgroup has had a kill for lack of memory since it was last seen unharmed. */
  hasOomKill: boolean;
  /** It lost its terminal, and not by dying. */
  isHungUp: boolean;
  hadTerminal: boolean;
  waitStatus: number | null;
}

export function causeOfDeath({ hasOomKill, isHungUp, hadTerminal, waitStatus }: Signs): DeathCause | undefined {
  if (hasOomKill && (waitStatus ?? KILLED) === KILLED) return "out_of_memory";
  if (!hadTerminal || waitStatus === KILLED) return undefined;
  return isHungUp || HUNG_UP.includes(waitStatus ?? 0) ? "terminal_closed" : undefined;
}

interface Sighting {
  process: Identity;
  rev?: number;
  counter: string | null;
  kills: number;
  at: number;
  hungUpAt?: number;
}

/** Keeps what was true of a run's holders just before they died, which is what can tell why they did. */
export class DeathSigns {
  private readonly sightings = new Map<number, Sighting>();

  /** Between turns. A kill that the holder has survived was another process's. */
  countKills(): void {
    for (const seen of this.sightings.values()) {
      const kills = oomKills(seen.counter);
      if (kills > seen.kills && waitStatusOf(seen.process) === 0) seen.kills = kills;
    }
  }

  /** On each turn: what there is to note of the holders. */
  look({ run, rev }: Session, gone: Identity[]): { process: Identity; note: HolderNote }[] {
    const holders = run.end ? [] : run.holders.filter(({ sessionLock }) => sessionLock === null);
    for (const pid of this.sightings.keys())
      if (!holders.some(({ process }) => process.pid === pid)) this.sightings.delete(pid);
    this.countKills();
    return holders.flatMap((holder) => {
      const { process } = holder;
      const note = gone.some((one) => isSameProcess(one, process)) ? this.explain(holder) : this.sight(holder, rev);
      return note ? [{ process, note }] : [];
    });
  }

  private sight(holder: Holder, rev: number): HolderNote | undefined {
    const { process } = holder;
    const at = Date.now();
    const seen = this.sightings.get(process.pid) ?? { process, counter: null, kills: Number.NaN, at };
    this.sightings.set(process.pid, seen);
    // It may have been moved to another cgroup. That is too rare to look for while nothing happens.
    const counter = seen.rev === rev ? seen.counter : findOomCounter(process.pid);
    if (counter !== seen.counter && waitStatusOf(process) === 0)
      Object.assign(seen, { counter, kills: oomKills(counter) });
    Object.assign(seen, { rev, at });
    if (holder.hasOutlivedTerminal || !hasLostTerminal(holder)) return undefined;
    seen.hungUpAt ??= at;
    return at - seen.hungUpAt >= HANGUP_MS ? { hasOutlivedTerminal: true } : undefined;
  }

  private explain({ process, terminal, hasOutlivedTerminal }: Holder): HolderNote | undefined {
    const seen = this.sightings.get(process.pid);
    if (!seen || Date.now() - seen.at > FRESH_MS) return undefined;
    const diedOf = causeOfDeath({
      waitStatus: waitStatusOf(process),
      hasOomKill: oomKills(seen.counter) > seen.kills,
      hadTerminal: !!terminal && !hasOutlivedTerminal,
      isHungUp: !!terminal && (seen.hungUpAt !== undefined || hasShellLostTerminal(process, terminal)),
    });
    return diedOf && { diedOf };
  }
}
