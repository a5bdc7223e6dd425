import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect } from "vitest";
import { engineAt } from "../../../src/server/store/engines.ts";
import { compress, decompress } from "../../../src/server/store/sql/compression.ts";
import { appendLines, hasLines, packLines, readChunk } from "../../../src/server/store/sql/lines.ts";
import { savePassages } from "../../../src/server/store/sql/passages.ts";
import { ensureStream } from "../../../src/server/store/sql/streams.ts";
import { openServerDatabase } from "../../../src/server/store/sqlite/schema.ts";
import { until } from "../../support/until.ts";
import { describeEachDatabase } from "../databases.ts";
import { ID, OTHER_ID, prompt, reply, test } from "../support.ts";

const open = async (location: string) => engineAt(location)({ log: () => {} });

describeEachDatabase((create) => {
  test("lines read the same from any place and in either direction, however they are packed", async ({ box }) => {
    const engine = await open(await create(box));
    const line = fc.record({
      skip: fc.nat(2),
      text: fc.string({ unit: "binary" }),
      pad: fc.constantFrom(0, 0, 0, 20_000, 1_100_000),
    });
    const batch = fc.record({ lines: fc.array(line, { maxLength: 4 }), isLast: fc.boolean(), packs: fc.boolean() });
    let session = 0;
    const holds = async (batches) => {
      const all = [];
      const { id } = await ensureStream(engine, ++session, null);
      for (const { lines, isLast, packs } of batches) {
        const from = all.length;
        for (const { skip, text, pad } of lines) all.push([(all.at(-1)?.[0] ?? -1) + 1 + skip, `${text}.`.padEnd(pad)]);
        const added = all.slice(from);
        const stream = await ensureStream(engine, session, null);
        await appendLines(engine, stream, {
          lines: added.map(([, text]) => text),
          line_numbers: added.map(([n]) => n),
          isLast,
        });
        for (let reached = packs ? -1 : null; reached !== null; ) reached = await packLines(engine, id, reached);
      }
      for (const [way, wanted, start] of [
        ["after", all, -1],
        ["before", all.toReversed(), 1000],
      ]) {
        const read = [];
        for (let at = start; await hasLines(engine, id, way, at); at = read.at(-1)[0])
          for (const { number, body } of await readChunk(engine, id, way, at, 30_000))
            read.push([number, body.toString()]);
        expect(JSON.stringify(read) === JSON.stringify(wanted)).toBe(true);
      }
    };
    await fc.assert(fc.asyncProperty(fc.array(batch, { maxLength: 5 }), holds), { seed: 7, numRuns: 15 });
    await engine.close();
  });

  test.for([1, 2, 3])("no line is skipped if it is packed after a reader's query %i", async (after, { box }) => {
    const engine = await open(await create(box));
    const stream = await ensureStream(engine, 1, null);
    await appendLines(engine, stream, { lines: ["a", "b"], line_numbers: [0, 1] });
    await appendLines(engine, { ...stream, lastLine: 1 }, { lines: ["c"], line_numbers: [2], isLast: true });
    let queries = 0;
    const racing =
      (method) =>
      async (...args) => {
        const result = await engine[method](...args);
        if (++queries === after) await packLines(engine, stream.id, -1);
        return result;
      };
    const lines = await readChunk({ get: racing("get"), all: racing("all") }, stream.id, "after", -1, 1000);
    expect(lines.map(({ body }) => body.toString())).toEqual(["a", "b"]);
    await engine.close();
  });
});

test("a damaged block is an error, and never other text", () => {
  const block = compress([{ number: 0, body: Buffer.from("The quick brown fox") }]);
  for (const at of block.keys()) expect(() => decompress(block.with(at, block[at] ^ 1))).toThrow("checksum");
});

test("a session that came line by line is compressed once it ends, and reads as before", async ({ api, box }) => {
  for (let turn = 0; turn < 10; turn++) {
    await api.send([prompt(`Task ${turn} é`), reply(`Answer${turn} ${"and so on ".repeat(30)}`)], 2 * turn);
    await api.session();
  }
  const paths = [`sessions/${ID}/recap`, `sessions/${ID}/conversation`, "search?q=answer7"];
  const read = async () => [
    await api.transcript(),
    ...(await Promise.all(paths.map((path) => api.json(`/api/${path}`)))),
  ];
  const before = await read();
  await api.end(1, { summary: "off" });
  const db = openServerDatabase(join(box.root, "server.db"));
  await until(() => !db.get("SELECT 1 FROM lines UNION ALL SELECT 1 FROM passages WHERE content != ''"));
  expect(await read()).toEqual(before);

  const bodies = db
    .all("SELECT body FROM blocks UNION ALL SELECT body FROM texts")
    .map(({ body }) => Buffer.from(body));
  db.close();
  await api.json(`/api/sessions/${ID}`, { method: "DELETE" });
  await until(() => bodies.every((body) => !readFileSync(join(box.root, "server.db")).includes(body)));
  expect(bodies).toHaveLength(2);
});

test("erasing also clears the copies that SQLite left as it moved rows, each time", async ({ box }) => {
  const path = join(box.root, "server.db");
  const engine = await open(path);
  const change = (query: string, ...values) => engine.transaction([], (sql) => sql.run(query, ...values));
  const isInFile = async (word: string) => {
    await engine.get("PRAGMA wal_checkpoint(TRUNCATE)");
    return readFileSync(path).includes(word);
  };
  await change("CREATE TABLE moved (id INTEGER PRIMARY KEY, half, text)");
  for (const word of ["quokka", "wombat"]) {
    const rows = Array.from({ length: 1200 }, (_, n) => [n % 2, `${word} `.repeat(1 + ((n * 37) % 120))]);
    await engine.insert("moved (half, text)", rows);
    for (const half of [0, 1]) await change("UPDATE moved SET text = ? WHERE half = ?", "x".repeat(240), half);
    expect(await isInFile(word)).toBe(true);

    for (const step of engine.erasure) while ((await step()) !== "done");

    await change("UPDATE moved SET text = replace(text, 'x', 'y')");
    expect(await isInFile(word)).toBe(false);
  }
  expect(await engine.all("PRAGMA integrity_check")).toEqual([{ integrity_check: "ok" }]);
  expect(await engine.get("SELECT count(*) AS count FROM moved WHERE text GLOB 'y*y'")).toEqual({ count: 2400 });
  await engine.close();
});

test("the search ranks across shards as within one, and a delete rewrites only its own", async ({ serve, box }) => {
  const path = join(box.root, "server.db");
  let api = await serve();
  const filler = Array.from({ length: 30 }, (_, n) => reply(`Nothing of note ${n}`));
  await api.send([...filler, reply(`It touches the ledger once, ${"among other things, ".repeat(3)}`)]);
  await api.json("/api/search");
  await api.server.close();
  const engine = await open(path);
  await engine.run("INSERT INTO passages (id, stream, type, timestamp, content) VALUES (20000, 0, 'plan', '', '')");
  await savePassages(engine, [{ stream: 0, line: 0, key: null, type: "plan", timestamp: "", content: "unrelated" }]);
  await engine.close();

  api = await serve();
  const about = Array.from({ length: 20 }, (_, n) => reply(`The ledger, ledger ${n}`));
  await api.send([...about, ...filler], 0, { session_id: OTHER_ID });
  const found = async () => (await api.json("/api/search?q=ledger")).hits.map(({ session_id }) => session_id);
  expect(await found()).toEqual([...Array(5).fill(OTHER_ID), ID]);

  const db = openServerDatabase(path);
  const firstShard = () => db.all("SELECT id, hex(block) FROM words_0_data");
  const before = firstShard();
  await api.json(`/api/sessions/${OTHER_ID}`, { method: "DELETE" });
  await until(() => !db.get("SELECT 1 FROM deleted WHERE NOT is_erased"));
  expect([await found(), firstShard()]).toEqual([[ID], before]);
  expect(db.get("SELECT 1 FROM words_1_data WHERE instr(block, CAST('ledger' AS BLOB))")).toBeUndefined();
  db.close();
});
