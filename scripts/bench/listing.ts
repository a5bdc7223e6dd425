import { randomUUID } from "node:crypto";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { wireId } from "../support/agent.ts";
import type { Arena, Session } from "./arena.ts";
import { median, timed } from "./meters.ts";
import type { Row } from "./report.ts";

const SESSIONS = 1000;

export async function listing(arena: Arena): Promise<Row[]> {
  const lastword = await arena.lastword();
  const { box } = lastword;
  const session = await lastword.open();
  await lastword.close(session);
  multiply(join(box.state, "state.db"), session);
  const listed = (await box.json(["ls", "--all"])).length;
  if (listed !== SESSIONS) throw new Error(`ls shows ${listed} sessions, not ${SESSIONS}.`);

  const times = { node: [] as number[], ls: [] as number[], all: [] as number[], json: [] as number[] };
  for (let round = arena.isQuick ? 3 : 15; round > 0; round--) {
    times.node.push(await timed(() => box.spawn(process.execPath, ["-e", "0"], { input: "" }).exited));
    times.ls.push(await timed(() => box.run(["ls"])));
    times.all.push(await timed(() => box.run(["ls", "--all"])));
    times.json.push(await timed(() => box.run(["ls", "--json"])));
  }
  const common = { unit: "ms", baseline: { name: "bare `node`", value: median(times.node) } };
  return [
    { ...common, measure: "`ls` with 1,000 recorded sessions", ours: median(times.ls), target: 3 },
    { ...common, measure: "`ls --all`, which prints them all", ours: median(times.all) },
    { ...common, measure: "`ls --json`, likewise", ours: median(times.json) },
  ];
}

/** Copies a session that was really recorded, with its transcript and its rows in every table, under new ids. */
function multiply(database: string, { id, transcript }: Session): void {
  const db = new DatabaseSync(database);
  const tables = db.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").all() as { name: string }[];
  const rows = tables.flatMap(({ name }) =>
    (db.prepare(`SELECT * FROM ${name}`).all() as object[])
      .map((row) => ({ name, values: Object.values(row) }))
      .filter(({ values }) => values.includes(wireId(id))),
  );
  db.exec("BEGIN");
  for (let copies = 1; copies < SESSIONS; copies++) {
    const newId = randomUUID();
    const renamed = (text: string): string => text.replaceAll(id, newId).replaceAll(wireId(id), wireId(newId));
    copyFileSync(transcript, renamed(transcript));
    for (const { name, values } of rows) {
      const insert = db.prepare(`INSERT INTO ${name} VALUES (${values.map(() => "?").join()})`);
      insert.run(...values.map((value) => (typeof value === "string" ? renamed(value) : value)));
    }
  }
  db.exec("COMMIT");
  db.close();
}
