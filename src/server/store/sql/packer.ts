import type { Log } from "../../../base/log.ts";
import { Chore } from "./chore.ts";
import type { Engine, Sql } from "./engine.ts";
import { packLines } from "./lines.ts";
import { packStoredTexts } from "./texts.ts";

const GATHER_MS = 500;
const SLICE_MS = 2;
const STREAMS_AT_ONCE = 32;
/** While a run is open, fewer are left for more to join them. */
const MIN_OPEN_LINES = 64;

/** The first condition is that of the index `streams_unpacked`. */
const DUE = `SELECT streams.id, sessions.id AS "sessionId", packed_line AS "packedLine", indexed_line AS "indexedLine"
  FROM streams CROSS JOIN sessions WHERE packed_line < indexed_line AND key = session AND sessions.id IS NOT NULL
    AND (indexed_line - packed_line >= ${MIN_OPEN_LINES} OR NOT EXISTS (SELECT 1 FROM runs WHERE runs.session = key AND is_open))`;

interface Due {
  id: number;
  sessionId: string;
  packedLine: number;
  indexedLine: number;
}

/**
 * Compresses the lines and passages that came a few at a time, and all those of an earlier format. It follows the
 * indexer. Each step commits with its progress, so any process can go on from wherever one was killed.
 */
export class Packer {
  private readonly chore: Chore;

  constructor(
    private readonly engine: Engine,
    log: Log,
  ) {
    this.chore = new Chore("Compressing", () => this.slice(), log);
    this.wake();
  }

  wake(): void {
    this.chore.schedule(GATHER_MS);
  }

  stop(): Promise<void> {
    return this.chore.stop();
  }

  private async slice(): Promise<boolean> {
    const { engine } = this;
    // A shared database is locked by session, so there a transaction has one.
    const due = await engine.all<Due>(`${DUE} LIMIT ${engine.isShared ? 1 : STREAMS_AT_ONCE}`);
    if (due.length === 0) {
      await engine.shrink();
      return false;
    }
    const pack = async (sql: Sql): Promise<void> => {
      const deadline = performance.now() + SLICE_MS;
      for (const { id } of due) if (performance.now() < deadline) await packStep(sql, id);
    };
    await engine.transaction(
      due.map(({ sessionId }) => sessionId),
      pack,
      "derived",
    );
    return true;
  }
}

async function packStep(sql: Sql, stream: number): Promise<void> {
  const due = await sql.get<Due>(`${DUE} AND streams.id = ?`, stream);
  if (!due) return;
  const reached = Math.min((await packLines(sql, stream, due.packedLine)) ?? due.indexedLine, due.indexedLine);
  await packStoredTexts(sql, stream, due.packedLine, reached);
  await sql.run("UPDATE streams SET packed_line = ? WHERE id = ?", reached, stream);
}
