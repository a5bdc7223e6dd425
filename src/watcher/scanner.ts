import type { Database } from "../base/database.ts";
import { messageOf } from "../base/errors.ts";
import type { Log } from "../base/log.ts";
import { transcriptSize } from "../sessions/inspect/evidence.ts";
import { followMove } from "../sessions/inspect/moved.ts";
import type { Session } from "../sessions/model/record.ts";
import { drainTo } from "../sessions/model/run.ts";
import { THRESHOLD, weightOf } from "../sessions/model/threshold.ts";
import { givenTitles, titleFrom } from "../sessions/model/titles.ts";
import type { SessionEvent } from "../sessions/model/transition.ts";
import { apply } from "../sessions/store/sessions.ts";
import { type Chunk, Tailer } from "../transcript/tailer.ts";
import type { Reading } from "../vendors/format.ts";
import { readLine } from "../vendors/formats.ts";
import { VENDORS } from "../vendors/index.ts";

const MAX_LINES_SEARCHED_FOR_TITLE = 2000;
const READ_LIMITS = { maxLines: 50, maxBytes: 256 * 1024 };

/** Reads the start of a transcript, whatever the server does, until it has found the threshold and the first prompt. */
export class TranscriptScanner {
  private readonly db: Database;
  private readonly log: Log;
  private tailer: Tailer | null = null;
  private counted = 0;
  private lastSize = 0;

  constructor(db: Database, log: Log) {
    this.db = db;
    this.log = log;
  }

  /** Takes in what has been written since the last call. With `final`, an unterminated last line counts too. */
  update(before: Session, final: boolean = false): Session {
    let session = before;
    while (this.hasMoreToFind(session) && session.transcriptPath !== null) {
      const chunk = this.read(session.transcriptPath, final);
      if (!chunk) return session;
      const readings = chunk.lines.map(({ text }) => readLine(VENDORS[session.vendor], text));
      const counted =
        (chunk.rebased?.offset === 0 ? 0 : this.counted) +
        readings.reduce((sum, reading) => sum + weightOf(reading), 0);
      session = this.commit(session, findings(session, readings, counted));
      this.counted = counted;
      this.tailer?.advance(chunk);
      if (chunk.atEnd) return session;
    }
    this.close();
    return session;
  }

  /** Follows a transcript that has been moved, and takes a title that the agent keeps elsewhere. */
  refreshPathAndTitle(before: Session): Session {
    const session = followMove(this.db, before);
    this.lastSize = transcriptSize(session.transcriptPath) || this.lastSize;
    const title = session.crossed ? titleFrom(VENDORS[session.vendor].externalTitle(session) ?? "", "agent") : null;
    return this.commit(session, title && title.text !== session.title?.text ? [{ type: "titled", title }] : []);
  }

  /** Fixes what a closed run owes: whether it crossed the threshold, and how far its lines go. */
  settle(before: Session): Session {
    // When the server ends a run the agent may be in the middle of a line.
    const final = before.run.end?.cause !== "server";
    const session = this.refreshPathAndTitle(this.update(this.refreshPathAndTitle(before), final));
    const drain = { ...drainTo(transcriptSize(session.transcriptPath), final), seenBytes: this.lastSize };
    return this.commit(session, [{ type: "settled", run: before.run.number, drain }]);
  }

  close(): void {
    this.tailer?.close();
    this.tailer = null;
  }

  private hasMoreToFind({ crossed, title, loneSubagent, excluded }: Session): boolean {
    if (loneSubagent || excluded) return false;
    return !crossed || (title === null && this.counted < MAX_LINES_SEARCHED_FOR_TITLE);
  }

  private read(path: string, final: boolean): Chunk | null {
    this.tailer ??= new Tailer(path, null);
    this.tailer.retarget(path);
    try {
      return this.tailer.read({ ...READ_LIMITS, final });
    } catch (error) {
      this.log(messageOf(error));
      return null;
    }
  }

  private commit(session: Session, events: SessionEvent[]): Session {
    if (events.length === 0) return session;
    return this.db.transaction(() =>
      events.reduce((latest, event) => apply(this.db, session.id, event) ?? latest, session),
    );
  }
}

function findings({ crossed }: Session, readings: Reading[], counted: number): SessionEvent[] {
  const entries = readings.flatMap((reading) => reading.entries);
  const prompt = entries.find((entry) => entry.kind === "prompt");
  if (!crossed && counted < THRESHOLD) return [];
  const titles = [prompt && titleFrom(prompt.text, "prompt"), ...givenTitles(entries)];
  const events = titles.flatMap((title): SessionEvent[] => (title ? [{ type: "titled", title }] : []));
  return crossed ? events : [{ type: "crossed" }, ...events];
}
