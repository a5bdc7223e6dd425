import type { Identity } from "./identity.ts";
import { isCertainlyAbsent, type Lookup, type ProcessRow, type ProcessTable, type Realm } from "./table.ts";

const CONFIRM_EVERY_MS = 10_000;
/** Looks that follow each other this closely are parts of one question. */
const MOMENT_MS = 1000;
const SINGLE_LOOKS = 2;
const MAX_SINGLE_ROWS = 100;

/**
 * A table whose every look costs a subprocess, with a memory of what it has shown. What is remembered can prove a
 * process gone only if the process is older than the memory.
 */
export class RememberedTable implements ProcessTable {
  readonly isCheap = false;
  /** The time of day at which the table was read for the last time, once `hold` has been called. */
  heldAt: number | null = null;
  private readonly source: ProcessTable;
  private seen = new Map<number, { row: Lookup; at: number }>();
  private misses = { since: Number.NEGATIVE_INFINITY, count: 0 };

  constructor(source: ProcessTable) {
    this.source = source;
  }

  /** Reads the whole table, and answers from that alone from now on. For a process that lives for a moment. */
  hold(): void {
    const at = Date.now();
    this.all();
    this.heldAt = at;
  }

  realm(): Realm {
    return this.source.realm();
  }

  lookup(pid: number): Lookup {
    if (this.heldAt !== null) return isCertainlyAbsent(pid) ? "absent" : (this.seen.get(pid)?.row ?? "unknown");
    const row = this.source.lookup(pid);
    if (this.seen.size > MAX_SINGLE_ROWS) this.forgetOld();
    this.seen.set(pid, { row, at: performance.now() });
    return row;
  }

  all(): ProcessRow[] {
    if (this.heldAt !== null) return [...this.seen.values()].flatMap(({ row }) => (typeof row === "string" ? [] : row));
    const rows = this.source.all();
    const at = performance.now();
    this.seen = new Map(rows.map((row) => [row.pid, { row, at }]));
    return rows;
  }

  commandLine(pid: number, given?: ProcessRow): string[] {
    const row = given ?? this.within(MOMENT_MS, pid) ?? this.lookup(pid);
    return typeof row === "string" ? [] : this.source.commandLine(pid, row);
  }

  /** Signal 0 shows at once that a process has left. That it is a zombie, or that its PID has passed on, shows later. */
  recall({ pid, start }: Pick<Identity, "pid" | "start">): Lookup {
    if (isCertainlyAbsent(pid)) return "absent";
    const row = this.within(CONFIRM_EVERY_MS, pid);
    if (row === "unknown" || (typeof row === "object" && (start === null || row.start === start))) return row;
    if (this.heldAt !== null) {
      // Start times are whole seconds, rounded down.
      const mayBeNewer = Date.parse(`${start} UTC`) > this.heldAt - 2000;
      return row && !mayBeNewer ? row : "unknown";
    }
    if (performance.now() - this.misses.since > MOMENT_MS) this.misses = { since: performance.now(), count: 0 };
    // Whoever asks about several processes in a row is going through a list.
    if (++this.misses.count !== SINGLE_LOOKS + 1) return this.lookup(pid);
    return this.all().find((other) => other.pid === pid) ?? this.lookup(pid);
  }

  private within(ms: number, pid: number): Lookup | undefined {
    const last = this.seen.get(pid);
    return last && (this.heldAt !== null || performance.now() - last.at < ms) ? last.row : undefined;
  }

  private forgetOld(): void {
    for (const pid of this.seen.keys()) if (!this.within(CONFIRM_EVERY_MS, pid)) this.seen.delete(pid);
  }
}
