import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { expect } from "vitest";
import { signalrWithoutRequire } from "../scripts/build/signalr.mjs";
import { prompt, test } from "./support/agent.ts";
import { ROOT } from "./support/sandbox.ts";
import { until } from "./support/until.ts";

test.for([
  ["has lost the statement", "signalr/dist/esm/HttpConnection.js", "export const load = require;"],
  ["has moved the file", "signalr/dist/HttpConnection.js", "const requireFunc = require;"],
])("the build fails on a SignalR that %s", async ([, path, source], { box }) => {
  const entryPoints = [box.write(join(box.project, path), source)];
  await expect(
    build({ entryPoints, write: false, logLevel: "silent", plugins: [signalrWithoutRequire] }),
  ).rejects.toThrow("matched 0 times");
});

test("the notices have the licence of every dependency that is bundled", () => {
  const notices = readFileSync(join(ROOT, "dist", "THIRD-PARTY-NOTICES.txt"), "utf8");
  const { dependencies } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  const named = [...notices.matchAll(/^={80}\n(\S+) /gm)].map(([, name]) => name);
  expect(Object.keys(dependencies).filter((name) => !named.includes(name))).toEqual(["@photostructure/sqlite"]);
  expect(named).toEqual(expect.arrayContaining(["@exodus/bytes", "cross-spawn"]));
  expect(notices).toContain(readFileSync(join(ROOT, "node_modules", "undici", "LICENSE"), "utf8").trim());
});

test("a watcher needs no package beside the bundles but SQLite's", async ({ agent, tap, box }) => {
  const copy = join(box.root, "copy");
  for (const folder of ["dist", "node_modules/@photostructure/sqlite/prebuilds"])
    cpSync(join(ROOT, folder), join(copy, folder), { recursive: true });
  agent.write(prompt("Add a retry"));
  box.spawn(process.execPath, [join(copy, "dist", "lastword.cjs"), "watch", agent.id, agent.transcript]);
  await until(() => tap.lines().length === 1);
  expect(tap.passed(/SendTranscriptBatch2/)).toHaveLength(1);
});
