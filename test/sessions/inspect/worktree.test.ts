import { statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { readWorktree } from "../../../src/sessions/inspect/worktree.ts";
import { initRepository } from "../../support/git.ts";
import { test } from "../../support/test.ts";
import { until } from "../../support/until.ts";

const sessionIn = (cwd, startedAt, more = {}) => ({ cwd, run: { startedAt, end: null }, ...more });

/** A time after all that has been written so far, and before all that will be, by the file system's coarser clock. */
async function now(box) {
  const time = Date.now() + 1;
  await until(() => statSync(box.write(join(box.root, "clock"), "")).mtimeMs > time);
  return time;
}

test("commits are those made in this worktree while it ran, and still on a branch", async ({ box, expect }) => {
  const git = initRepository(box);
  const commit = (...args) => git("commit", "--allow-empty", ...args);
  git("worktree", "add", join(box.root, "other"), "-b", "other");
  const first = await now(box);
  commit("-m", "In the first run");
  const earlierRuns = [[first, await now(box)]];
  commit("-m", "Between the runs");
  const startedAt = await now(box);
  git("-C", join(box.root, "other"), "commit", "--allow-empty", "-m", "In another worktree");
  commit("-m", "Misspelt");
  commit("--amend", "-m", "Use https://dev:hunter2hunter2@example.test");
  git("checkout", "-q", "other", "--detach");

  const { commits } = await readWorktree(sessionIn(box.project, startedAt, { earlierRuns }));
  expect(commits.map(({ subject }) => subject)).toEqual([
    "In the first run",
    expect.stringMatching(/^Use https:(?!.*hunter2)/),
  ]);
  expect(commits[1].hash).toBe(git("rev-parse", "feat/auth"));
});

test("uncommitted paths are named from the session's folder, and asking leaves the index alone", async ({
  box,
  expect,
}) => {
  const git = initRepository(box);
  const [same] = ["same", "api/old", "top"].map((path) => box.write(join(box.project, path), path));
  git("add", ".");
  git("commit", "-m", "Files");
  git("mv", "api/old", "api/new");
  for (const path of ["top", 'api/docs/café "1".md']) box.write(join(box.project, path), "changed");
  // A plain `git status` would lock the index to note this file's new time.
  utimesSync(same, 1, 1);
  const indexOf = () => statSync(join(box.project, ".git", "index")).ino;
  const index = indexOf();

  const { uncommitted } = await readWorktree(sessionIn(join(box.project, "api"), Date.now()));
  expect(uncommitted.sort()).toEqual(["../top", 'docs/café "1".md', "new", "old"]);
  expect(indexOf()).toBe(index);
});

test("an answer that comes long after the end says so, and outside git there is nothing", async ({ box, expect }) => {
  expect(await readWorktree(sessionIn(box.project, 0))).toMatchObject({ git: "none", commits: [], uncommitted: [] });
  initRepository(box);
  const run = { startedAt: 0, end: { endedAt: Date.now() - 3_600_000 } };
  expect(await readWorktree({ cwd: box.project, run })).toMatchObject({ git: "later", commits: [] });
});
