import { join } from "node:path";
import { openServerDatabase } from "../../../src/server/store/sqlite/schema.ts";
import { linesIn } from "../../conversation/support.ts";
import { until } from "../../support/until.ts";
import { ID, prompt, reply, test } from "../support.ts";

function withDatabase(box, work) {
  const db = openServerDatabase(join(box.root, "server.db"));
  try {
    return work(db);
  } finally {
    db.close();
  }
}

test("what another version of the reader made of a session is made again, with nobody asking", async ({
  serve,
  box,
  expect,
}) => {
  let api = await serve();
  const read = () => Promise.all(["", "/recap", "/conversation"].map((path) => api.json(`/api/sessions/${ID}${path}`)));
  const search = async (q) => (await api.json(`/api/sessions?q=${q}`)).length;
  await api.send(linesIn("cases", "rewind-claude-first.jsonl"));
  await api.end(1);
  await api.hook("whats-done", { content: "About the archiveInvoices job" });
  const [session, recap, { items }] = await read();
  await api.server.close();
  withDatabase(box, (db) =>
    db.exec(`UPDATE streams SET reader_version = 0; UPDATE sessions SET title = 'Drop the invoices table';
      DELETE FROM undone; DELETE FROM passages WHERE content LIKE 'Archive the%'; DELETE FROM words_0;
      INSERT INTO passages VALUES (99, 1, 3, NULL, 'user_prompt', '', 'misread', NULL, NULL, NULL);
      INSERT INTO words_0 (rowid, text) VALUES (99, 'misread');
      INSERT INTO readings VALUES (1, 3, '{"in":"another shape"}');
      INSERT INTO revised VALUES (1, 3, '[]')`),
  );

  api = await serve();
  await until(async () => (await api.json("/api/sessions"))[0].title === "Archive the invoices table");
  expect([await search("misread"), await search("archived"), await search("job")]).toEqual([0, 1, 1]);
  expect(await read()).toMatchObject([session, recap, { items }]);
});

test("a long session goes on from its saved state, and not from its first line", async ({ serve, box, expect }) => {
  let api = await serve();
  const lines = Array.from({ length: 40 }, (_, turn) => [prompt(`Task ${turn}`), reply("word ".repeat(4000))]).flat();
  await api.send(lines);
  const { digest } = await api.session();
  await api.server.close();
  withDatabase(box, (db) => expect(db.run("DELETE FROM blocks WHERE first = 0")).toBe(1));

  api = await serve();
  expect((await api.session()).digest).toEqual(digest);
  await api.send([prompt("One more")], lines.length);
  expect((await api.session()).digest).toMatchObject({ asked: "Task 0", turn_count: 41 });
  await api.fetch(`/api/sessions/${ID}`, { method: "DELETE" });
  await api.server.close();
  expect(withDatabase(box, (db) => db.all("SELECT stream FROM readings"))).toEqual([]);
});

test("lines whose indexing was rolled back count once", async ({ api, box, expect }) => {
  withDatabase(box, (db) =>
    db.exec("CREATE TRIGGER full BEFORE INSERT ON passages BEGIN SELECT RAISE(ABORT, 'full'); END"),
  );
  await api.send([prompt("One"), reply("Done")]);
  expect((await api.fetch(`/api/sessions/${ID}`)).ok).toBe(false);
  withDatabase(box, (db) => db.exec("DROP TRIGGER full"));
  expect((await api.session()).digest.turns).toMatchObject([{ prompt: "One", outcome: "Done" }]);
});
