import { mkdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, vi } from "vitest";
import { openFilesOf } from "../../../src/process/details.ts";
import { pruneDelisted } from "../../../src/sessions/store/prune.ts";
import { openState } from "../../../src/sessions/store/state-db.ts";
import { Agent, prompt, quiet, test } from "../../support/agent.ts";
import { until } from "../../support/until.ts";

test("state is private, and a newer format is refused untouched", async ({ box }) => {
  await box.run(["ls"]);
  const path = join(box.state, "state.db");
  expect([box.state, path].map((each) => statSync(each).mode & 0o777)).toEqual([0o700, 0o600]);
  const db = new DatabaseSync(path);
  db.exec("PRAGMA user_version = 99");
  db.close();
  const before = readFileSync(path);
  expect(await box.run(["ls"])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/format 99.*Upgrade lastword/),
  });
  expect(readFileSync(path).equals(before)).toBe(true);
});

test("processes that create the database at the same moment do not create its tables twice", async ({ box }) => {
  mkdirSync(box.state);
  const path = join(box.state, "state.db");
  const holder = new DatabaseSync(path);
  holder.exec("PRAGMA journal_mode = WAL; BEGIN IMMEDIATE");
  const rivals = [1, 2, 3].map(() => box.start(["ls"]));
  // Each has found format 0 by the time that it has the log open, and then waits to create the tables.
  await until(() =>
    rivals.every(({ pid, output }) => output.code !== null || openFilesOf(pid).includes(`${path}-shm`)),
  );
  holder.close();
  for (const { exited } of rivals) expect((await exited).stderr).toMatch(/No sessions yet|is locked/);
});

test("an idle watcher writes nothing", async ({ agent, tap, box }) => {
  agent.write(prompt("Add a retry"));
  await agent.start();
  const { watcher_pid } = await agent.rowWhere((row) => row.lines_sent === 1);
  const db = new DatabaseSync(join(box.state, "state.db"), { timeout: 5000 });
  const version = () => db.prepare("PRAGMA data_version").get().data_version;
  const reads = () => Number(/syscr: (\d+)/.exec(readFileSync(`/proc/${watcher_pid}/io`, "utf8"))[1]);
  const [before, readsBefore] = [version(), reads()];
  await until(() => reads() > readsBefore + 20, "the watcher to poll 20 times");
  expect([version(), tap.ends()]).toEqual([before, []]);
  db.close();
});

test("pruning forgets old delisted sessions, but no listed or excluded one", async ({ agent, tap, box }) => {
  const [empty, excluded] = [new Agent(box), new Agent(box)];
  box.configure({ exclude: ["/private"] });
  agent.write(prompt("Add a retry"));
  await Promise.all([agent.start(), empty.start(), excluded.hook("SessionStart", { cwd: "/private" })]);
  await Promise.all([agent.die(), empty.die()]);
  await until(() => tap.ends().length === 1);
  await quiet(box);
  vi.stubEnv("LASTWORD_HOME", box.state);
  const db = openState();
  const ids = () =>
    db
      .all("SELECT id FROM sessions")
      .map(({ id }) => id)
      .sort();
  pruneDelisted(db);
  expect(ids()).toHaveLength(3);
  pruneDelisted(db, Date.now() + 31 * 86_400_000);
  expect(ids()).toEqual([agent.id, excluded.id].sort());
  db.close();
  vi.unstubAllEnvs();
});
