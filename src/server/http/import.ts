// Whole sessions in one request and one transaction. The body is a line of JSON that lists the calls which would
// otherwise be made one by one, and then the lines of their batches as they are.

import { isUtf8 } from "node:buffer";
import * as z from "zod/mini";
import { fields } from "../../base/loose.ts";
import { LIMITS } from "../limits.ts";
import type { Metrics } from "../metrics.ts";
import { checked, parsedJson, Refusal } from "../refusal.ts";
import * as requests from "../requests.ts";
import { type Recorder, type Store, TITLE_RANK } from "../store/store.ts";

const LINE_FEED = 0x0a;

const call = z.object({ path: z.string(), body: z.unknown() });
const session = z.object({
  session_id: requests.wireId,
  vendor: requests.vendorName,
  calls: z.array(call),
});
const head = z.object({ sessions: z.array(session).check(z.maxLength(LIMITS.sessionsPerRequest)) });

type Write = (recorder: Recorder) => Promise<unknown>;

/** Resolves to the ids of the sessions that were stored. One that is known already is left as it is. */
export async function storeImport(store: Store, bytes: Buffer, metrics: Metrics): Promise<string[]> {
  if (!isUtf8(bytes)) throw new Refusal(400, "The body must be UTF-8.");
  const [first = bytes, ...lines] = linesIn(bytes);
  const { sessions } = checked(head, parsedJson(first.toString(), "The first line"), "The first line");
  if (sessions.reduce((sum, { calls }) => sum + calls.length, 0) > LIMITS.callsPerImport)
    throw new Refusal(413, `An import holds at most ${LIMITS.callsPerImport} calls. Send fewer sessions at once.`);
  const wholes = sessions.map(({ session_id, vendor, calls }) => {
    const before = lines.length;
    const writes = calls.map(({ path, body }) => writeFor(path, { ...fields(body), session_id }, vendor, lines));
    const record = async (recorder: Recorder): Promise<void> => {
      for (const write of writes) await write(recorder);
    };
    return { id: session_id, record, lineCount: before - lines.length };
  });
  if (lines.length > 0) throw new Refusal(400, "The body has more lines than its batches have numbers.");
  const recorded = await store.recordWhole(wholes);
  for (const { lineCount } of recorded) metrics.lines.inc(lineCount);
  return recorded.map(({ id }) => id);
}

/** A batch takes its lines off the front of `lines`. */
function writeFor(path: string, json: object, vendor: string, lines: Buffer[]): Write {
  const taking = <Body>(
    schema: z.ZodMiniType<Body>,
    write: (recorder: Recorder, body: Body) => Promise<unknown>,
  ): Write => {
    const body = checked(schema, json, `The body for ${path}`);
    return (recorder) => write(recorder, body);
  };
  switch (path) {
    case `/hooks/session-start/${vendor}`:
      return taking(requests.sessionStart, (recorder, start) => recorder.recordStart(start, vendor));
    case "/hooks/session-title":
      return taking(requests.title, (recorder, body) =>
        recorder.recordTitle(body.session_id, body.title, TITLE_RANK.better),
      );
    case "/hooks/subagent-start":
    case "/hooks/subagent-stop":
      return taking(requests.subagentEvent, (recorder, event) => recorder.recordSubagent(event, path.endsWith("stop")));
    case `/hooks/session-end/${vendor}`:
      return taking(requests.sessionEnd, (recorder, end) => recorder.recordEnd(end, vendor));
    case "/hooks/whats-done":
      return taking(requests.whatsDone, (recorder, summary) => recorder.recordSummary(summary));
    case "/hooks/transcript": {
      const batch = checked(requests.batchHead, json, `The body for ${path}`);
      const own = lines.splice(0, batch.line_numbers.length);
      if (own.length < batch.line_numbers.length)
        throw new Refusal(400, "A batch has more numbers than there are lines.");
      return (recorder) => recorder.appendLines({ ...batch, lines: own, isLast: true });
    }
    default:
      throw new Refusal(
        400,
        "An import holds only a start, a title, subagents' events, batches, an end and a summary.",
      );
  }
}

/** Each ends in a line feed. */
function linesIn(bytes: Buffer): Buffer[] {
  const lines: Buffer[] = [];
  for (let start = 0; start < bytes.length; ) {
    const end = bytes.indexOf(LINE_FEED, start);
    if (end < 0) throw new Refusal(400, "The body must end in a line feed.");
    if (lines.push(bytes.subarray(start, end)) > LIMITS.linesPerBatch)
      throw new Refusal(413, `An import holds at most ${LIMITS.linesPerBatch} lines. Send the session in batches.`);
    start = end + 1;
  }
  return lines;
}
