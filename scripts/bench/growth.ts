// What a store ten times as large costs.

import { randomUUID } from "node:crypto";
import { wireId } from "../support/agent.ts";
import type { Arena } from "./arena.ts";
import { sized } from "./history.ts";
import { lineAt } from "./lines.ts";
import { type MadeUpSession, writeHistory } from "./made-up-history.ts";
import { median, timed } from "./meters.ts";
import type { Row } from "./report.ts";
import { StoreUnderTest } from "./store.ts";

/** All that the dashboard's first page asks for. */
const FIRST_PAGE = [
  "/api/overview",
  "/api/sessions?state=ended&limit=50",
  ...["waiting", "active", "lost", "died"].map((state) => `/api/sessions?state=${state}&limit=5`),
];

type Task = (store: StoreUnderTest, session: MadeUpSession) => Promise<number>;

const command = (store: StoreUnderTest, ...args: string[]): Promise<number> =>
  timed(async () => {
    const { code, stdout, stderr } = await store.box.run(args);
    if (code !== 0 || stdout === "") throw new Error(`lastword ${args.join(" ")} failed: ${stderr}`);
  });

/** From a batch until the page has what it asks for on hearing of it: the session, its new lines, the list and its counts. */
async function liveUpdate(store: StoreUnderTest): Promise<number> {
  const session_id = wireId(randomUUID());
  const send = (number: number): Promise<unknown> =>
    store.ask("/hooks/transcript", "POST", { session_id, lines: [lineAt(number)], line_numbers: [number] });
  await send(0);
  return timed(async () => {
    await send(1);
    const session = `/api/sessions/${session_id}`;
    for (const path of [session, `${session}/conversation?from=1`, ...FIRST_PAGE]) await store.ask(path);
  });
}

/** Until nothing of it is left in the files. */
const remove: Task = (store, { id }) => timed(() => store.ask(`/api/sessions/${wireId(id)}`, "DELETE"));

const TASKS: Record<string, Task> = {
  "`show`": (store, { id }) => command(store, "show", id.slice(0, 8)),
  "The list's first page": (store) => timed(() => Promise.all(FIRST_PAGE.map((path) => store.ask(path)))),
  "One live update": liveUpdate,
  "A search for a rare word": (store, { rareWord }) => timed(() => store.ask(`/api/search?q=${rareWord}`)),
  "`search` for it": (store, { rareWord }) => command(store, "search", rareWord),
  "The list, narrowed by it": (store, { rareWord }) => timed(() => store.ask(`/api/sessions?q=${rareWord}`)),
  "One delete": remove,
};

export async function growth(arena: Arena): Promise<Row[]> {
  const fill = async (count: number) => {
    const box = arena.sandbox();
    const sessions = writeHistory(box.home, 0, count);
    const store = await StoreUnderTest.start(box, box.home);
    const rss = { import: (await store.importWith("lastword")).rss, server: (await store.settled()).rss };
    await store.requireSessions(count);
    return { store, sessions, rss };
  };
  const [small, large] = [await fill(arena.isQuick ? 100 : 1000), await fill(arena.isQuick ? 1000 : 10_000)];
  const row = (what: string, unit: string, value: number, ours: number, target: number): Row => ({
    ...{ measure: `${what}, ${sized(large.sessions)}`, unit, ours, target },
    baseline: { name: `at ${small.sessions.length.toLocaleString("en")}`, value },
  });
  const rows: Row[] = [];
  for (const [what, task] of Object.entries(TASKS)) {
    const times: [number[], number[]] = [[], []];
    // Both stores hold the same first sessions.
    for (const session of small.sessions.slice(0, arena.isQuick ? 5 : 25)) {
      times[0].push(await task(small.store, session));
      times[1].push(await task(large.store, session));
    }
    rows.push(row(what, "ms", median(times[0]), median(times[1]), 1.5));
  }
  return [
    ...rows,
    row("Peak RSS of `import`", "MiB", small.rss.import, large.rss.import, 1.25),
    row("Peak RSS of the server", "MiB", small.rss.server, large.rss.server, 1.25),
  ];
}
