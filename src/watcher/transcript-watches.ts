import type { Session } from "../sessions/model/record.ts";
import { MAIN_STREAM } from "../sessions/store/streams.ts";
import { ChangeWatch } from "../transcript/changes.ts";

/** Watches a session's transcript and those of its running subagents for changes. */
export class TranscriptWatches {
  private readonly onChange: () => void;
  private readonly watches = new Map<string, ChangeWatch>();

  constructor(onChange: () => void) {
    this.onChange = onChange;
  }

  follow({ transcriptPath, run }: Session): void {
    const paths = new Map(run.subagents.map(({ id, transcriptPath: path }) => [id, path]));
    if (transcriptPath !== null) paths.set(MAIN_STREAM, transcriptPath);
    for (const [id, watch] of this.watches) {
      if (paths.has(id)) continue;
      watch.close();
      this.watches.delete(id);
    }
    for (const [id, path] of paths) {
      const watch = this.watches.get(id) ?? new ChangeWatch(path, this.onChange);
      watch.retarget(path);
      this.watches.set(id, watch);
    }
  }

  /** The slow poll that stands in for file events where they fail. */
  check(): void {
    for (const watch of this.watches.values()) watch.check();
  }

  close(): void {
    for (const watch of this.watches.values()) watch.close();
  }
}
