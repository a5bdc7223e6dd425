import fc from "fast-check";
import { expect } from "vitest";
import { checkHandshake, frame, parseMessage, RecordSplitter } from "../../src/server/hub/frames.ts";
import { Refusal } from "../../src/server/refusal.ts";
import { batchOf, ID, OTHER_ID, test } from "./support.ts";

const SEEDED = { seed: 20_261_225, numRuns: 500 };

function divided(bytes: Buffer, cuts: number[]) {
  const points = [0, ...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  return points.slice(1).map((end, index) => bytes.subarray(points[index], end));
}

const TARGETS =
  "WatcherConnect SendTranscriptBatch SendTranscriptBatch2 SendTitle UpdateTitle WatcherDrainComplete constructor __proto__";
const junk = fc.jsonValue({ maxDepth: 2, stringUnit: "binary" });
const mostly = (value: fc.Arbitrary<unknown>) => fc.oneof({ arbitrary: value, weight: 6 }, junk);
const batch = fc.record({
  session_id: mostly(fc.constant(OTHER_ID)),
  lines: mostly(fc.tuple(fc.json())),
  line_numbers: mostly(fc.tuple(mostly(fc.integer()))),
  repository: mostly(fc.record({ repo_name: junk })),
});
const argument = fc.oneof(junk, batch, fc.constantFrom(OTHER_ID, null));
const message = fc.record({
  type: mostly(fc.constantFrom(1, 1, 1, 1, 2, 3, 4, 5, 6, 8)),
  invocationId: mostly(fc.constant("1")),
  target: mostly(fc.constantFrom(...TARGETS.split(" "))),
  arguments: mostly(fc.constantFrom(1, 2, 6, 7).chain((n) => fc.array(argument, { minLength: n, maxLength: n }))),
});
const noise = fc.oneof(
  { arbitrary: message.map((value) => Buffer.from(frame(value))), weight: 8 },
  fc.uint8Array().map((bytes) => Buffer.from(bytes)),
  fc.json().map((text) => Buffer.from(`${text}\x1e`)),
);

test("records come out the same however the bytes were divided", () => {
  fc.assert(
    fc.property(fc.array(fc.string({ unit: "binary" })), fc.array(fc.nat()), (texts, cuts) => {
      const messages = texts.map((text) => ({ text }));
      const splitter = new RecordSplitter(1000);
      const chunks = divided(Buffer.from(messages.map(frame).join("")), cuts);
      expect(chunks.flatMap((chunk) => [...splitter.push(chunk)]).map((text) => JSON.parse(text))).toEqual(messages);
    }),
    SEEDED,
  );
});

test("a record is refused exactly when it is over the limit, ended or not", () => {
  fc.assert(
    fc.property(fc.integer({ min: 90, max: 110 }), fc.boolean(), fc.array(fc.nat()), (size, isEnded, cuts) => {
      const splitter = new RecordSplitter(100);
      const chunks = divided(Buffer.from("x".repeat(size) + (isEnded ? "\x1e" : "")), cuts);
      const split = () => chunks.flatMap((chunk) => [...splitter.push(chunk)]);
      if (size > 100) expect(split).toThrow(Refusal);
      else expect(split()).toEqual(isEnded ? ["x".repeat(size)] : []);
    }),
    SEEDED,
  );
});

test("any bytes give a well-formed message or a refusal", () => {
  fc.assert(
    fc.property(fc.array(noise), (pieces) => {
      for (const record of new RecordSplitter(1e6).push(Buffer.concat(pieces))) {
        let parsed: ReturnType<typeof parseMessage>;
        expect(() => checkHandshake(record)).toThrow(Refusal);
        try {
          parsed = parseMessage(record);
        } catch (error) {
          expect(error).toBeInstanceOf(Refusal);
          continue;
        }
        if (parsed.kind === "call")
          expect(parsed).toMatchObject({ target: expect.any(String), args: expect.any(Array) });
      }
    }),
    SEEDED,
  );
});

test("noise on some links is refused in words, and leaves another link's session whole", async ({ api }) => {
  const steady = await api.link();
  const sent: string[] = [];
  const errors: string[] = [];
  await fc.assert(
    fc.asyncProperty(fc.array(noise, { minLength: 3 }), async (pieces) => {
      const noisy = await api.link();
      for (const piece of [...pieces, `\x1e${frame({ type: 7 })}`]) noisy.socket.send(piece);
      await steady.invoke("SendTranscriptBatch2", batchOf([`{"n":${sent.length}}`], sent.length));
      sent.push(`{"n":${sent.length}}\n`);
      await noisy.closed;
      errors.push(...noisy.received.flatMap(({ error }) => error ?? []));
    }),
    { ...SEEDED, numRuns: 100 },
  );
  expect(await api.transcript(ID)).toBe(sent.join(""));
  expect(errors.length).toBeGreaterThan(100);
  expect(errors.filter((error) => !/must|needs|takes|not valid JSON|does not exist|no streaming/.test(error))).toEqual(
    [],
  );
});
