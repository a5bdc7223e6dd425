import { appendFileSync, rmSync, truncateSync } from "node:fs";
import { explain } from "../../../base/database-errors.ts";
import { attempt } from "../../../base/errors.ts";
import { sizeOf } from "../../../transcript/scan.ts";

const MIB = 1024 * 1024;
/** Enough to log one step of a deletion, besides its longest line. */
const STEP_BYTES = 2 * MIB;
/** Left free for the small files that a server writes as it starts. */
const SLACK_BYTES = MIB / 4;

/** Deleting writes to the log before it frees anything. So a file beside the database holds room for that. */
export class Reserve {
  readonly path: string;

  constructor(private readonly database: string) {
    this.path = `${database}-reserve`;
  }

  /** It grows with what the database holds, in whole mebibytes. Throws if the disk has no room for it. */
  fill(usedBytes: number, longestLineBytes: number): void {
    const wanted = Math.ceil(Math.min(usedBytes, longestLineBytes + STEP_BYTES) / MIB) * MIB;
    try {
      for (let size = sizeOf(this.path); size < wanted; size += MIB)
        appendFileSync(this.path, Buffer.alloc(Math.min(MIB, wanted - size)), { mode: 0o600 });
    } catch (error) {
      attempt(() => truncateSync(this.path, Math.max(0, sizeOf(this.path) - SLACK_BYTES)), undefined);
      throw explain(this.database, error);
    }
  }

  release(): void {
    rmSync(this.path, { force: true });
  }
}
