import { LINKED_SUBAGENTS } from "../delivery/stream.ts";
import type { Session } from "../sessions/model/record.ts";
import { MAIN_STREAM } from "../sessions/store/streams.ts";
import { ChangeWatch, versionOf } from "../transcript/changes.ts";

/** Watches a session's transcript and those of its running subagents for changes. */
export class TranscriptWatches {
  private readonly onChange: () => void;
  private readonly watches = new Map<string, ChangeWatch>();
  /** A watch holds a descriptor, so any further subagents are only polled. */
  private polled: string[] = [];
  private polledVersions = "";

  constructor(onChange: () => void) {
    this.onChange = onChange;
  }

  follow({ transcriptPath, run }: Session): void {
    this.polled = run.subagents.slice(LINKED_SUBAGENTS).map((subagent) => subagent.transcriptPath);
    const paths = new Map(run.subagents.slice(0, LINKED_SUBAGENTS).map(({ id, transcriptPath: path }) => [id, path]));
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
    const before = this.polledVersions;
    this.polledVersions = this.polled.map(versionOf).join();
    if (this.polledVersions !== before) this.onChange();
  }

  close(): void {
    for (const watch of this.watches.values()) watch.close();
  }
}
