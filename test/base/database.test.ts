import { closeSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { Database } from "../../src/base/database.ts";
import { test } from "../support/test.ts";

function open(path: string) {
  const db = new Database(path, { migrations: ["CREATE TABLE t (a UNIQUE)"], busyTimeoutMs: 0 });
  onTestFinished(() => db.isInPlace() && db.close());
  return db;
}

function failureOf(work: () => unknown) {
  try {
    work();
  } catch (error) {
    return error;
  }
}

test.for(["busybee", "locked", "malformed", "ENOSPC"])(
  "a folder named %s does not change what is wrong",
  (name, { box }) => {
    expect(failureOf(() => open(join(box.root, name, "missing", "a.db")))).toMatchObject({
      fault: "inaccessible",
      exitCode: 1,
      message: expect.stringMatching(/^Cannot use .*ENOENT/),
    });
  },
);

test("nor does text that a statement's error quotes", ({ box }) => {
  expect(
    failureOf(() => open(join(box.root, "a.db")).all("SELECT json_extract('{}', ?)", "database is locked")).fault,
  ).toBe("statement");
});

test.for(["run", "all"])("a lock, a full disk and damage are each known by `%s`", (method, { box }) => {
  const path = join(box.root, "a.db");
  const [db, other] = [open(path), open(path)];
  const insert = (on = db) => failureOf(() => on[method]("INSERT INTO t VALUES (randomblob(100000)) RETURNING 1"));
  expect(other.transaction(insert)).toMatchObject({ fault: "busy", exitCode: 75 });
  db.exec("PRAGMA max_page_count = 4");
  expect(insert().fault).toBe("full");
  db.exec("PRAGMA wal_checkpoint(TRUNCATE)");
  const fd = openSync(path, "r+");
  writeSync(fd, Buffer.alloc(8192), 0, 8192, 4096);
  closeSync(fd);
  expect(insert(open(path)).fault).toBe("corrupt");
});
