import type { Database } from "../../base/database.ts";
import { recapItem } from "../store/passages.ts";
import { readChunk, type Stream } from "../store/sqlite/lines.ts";
import { passagesAfter } from "../store/sqlite/passages.ts";

const CHUNK_BYTES = 512 * 1024;
const LINE_FEED = Buffer.from("\n");

/** The stored lines, byte for byte. It stops near the line that was last when it began, however fast more arrive. */
export function* transcriptPieces(db: Database, stream: Stream): Generator<Uint8Array> {
  for (let reached = -1; reached < stream.lastLine; ) {
    const lines = readChunk(db, stream.id, "after", reached, CHUNK_BYTES);
    reached = lines.at(-1)?.number ?? stream.lastLine;
    if (lines.length > 0) yield Buffer.concat(lines.flatMap(({ body }) => [body, LINE_FEED]));
  }
}

/** The recap, as one JSON array. */
export function* recapPieces(db: Database, stream: Stream): Generator<Uint8Array> {
  yield Buffer.from("[");
  for (let reached = 0; ; ) {
    const passages = passagesAfter(db, stream.id, reached);
    const last = passages.at(-1);
    if (!last) break;
    yield Buffer.from(
      (reached === 0 ? "" : ",") + passages.map((passage) => JSON.stringify(recapItem(passage))).join(),
    );
    reached = last.id;
  }
  yield Buffer.from("]");
}
