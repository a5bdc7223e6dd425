import { appendFileSync } from "node:fs";

/** What was done to whom and when, to read beside the watchers' logs, and how often each thing was done. */
export class Journal {
  readonly counts = new Map<string, number>();

  constructor(private readonly path: string) {}

  note(what: string, detail: string = ""): void {
    this.counts.set(what, (this.counts.get(what) ?? 0) + 1);
    appendFileSync(this.path, `${new Date().toISOString()} ${what} ${detail}\n`);
  }
}
