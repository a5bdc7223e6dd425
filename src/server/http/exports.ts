import { MarkdownWriter, titleBlock } from "../../conversation/markdown.ts";
import type { SessionView } from "../../protocol/views.ts";
import { formatOf } from "../../vendors/formats.ts";
import { itemsIn } from "../conversation.ts";
import type { Store, Stream } from "../store/store.ts";

const CHUNK_BYTES = 512 * 1024;
const LINE_FEED = Buffer.from("\n");

/** The stored lines, byte for byte. It stops near the line that was last when it began, however fast more arrive. */
export async function* transcriptPieces(store: Store, stream: Stream): AsyncGenerator<Uint8Array> {
  for (let reached = -1; reached < stream.lastLine; ) {
    const lines = await store.readLines(stream, "after", reached, CHUNK_BYTES, true);
    reached = lines.at(-1)?.number ?? stream.lastLine;
    if (lines.length > 0) yield Buffer.concat(lines.flatMap(({ body }) => [body, LINE_FEED]));
  }
}

/** The recap, as one JSON array. */
export async function* recapPieces(store: Store, stream: Stream): AsyncGenerator<Uint8Array> {
  yield Buffer.from("[");
  let separator = "";
  for await (const items of store.readRecap(stream)) {
    yield Buffer.from(separator + items.map((item) => JSON.stringify(item)).join());
    separator = ",";
  }
  yield Buffer.from("]");
}

/** The conversation as Markdown, with its diffs. */
export async function* markdownPieces(store: Store, session: SessionView, stream: Stream): AsyncGenerator<Uint8Array> {
  const { agent, vendor } = session;
  const writer = new MarkdownWriter(agent, true);
  yield Buffer.from(`${titleBlock(session)}\n`);
  for await (const item of itemsIn(store, formatOf(vendor), stream)) {
    const block = writer.write(item);
    if (block) yield Buffer.from(`\n${block}\n`);
  }
}
