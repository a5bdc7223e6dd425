import { join } from "node:path";
import { storeAt } from "../../src/server/store/engines.ts";
import { ID, prompt, serveCommand, test } from "../server/support.ts";
import { installRelease } from "../support/release.ts";
import { describeEachRelease } from "./releases.ts";

const HOUR_MS = 3_600_000;
const NOBODY = { watched: new Set<string>(), silentSince: 0 };

describeEachRelease("the server.db of", (release) => {
  test("gives runs with no end a day, and ended ones no summary", async ({ box, expect }) => {
    installRelease(box, release);
    const old = await serveCommand(box);
    await old.start(0);
    await old.end(1);
    await old.start(2);
    await old.start(3);
    await old.send([prompt("Go")]);
    old.process.child.kill("SIGTERM");
    await old.process.exited;

    let now = Date.now();
    const store = await storeAt(join(box.state, "server.db"))({ now: () => now, log() {}, onChange() {} });
    const runsAfter = async (hours) => {
      now += hours * HOUR_MS;
      await store.endLapsedRuns({ upTo: now, since: 0, ...NOBODY });
      while ((await store.nextSummaryDueAt()) !== null) await store.writeDueSummary(new AbortController().signal);
      return (await store.describeSession(ID, NOBODY)).runs.map((run) => [run.presumed, run.summary !== null]);
    };
    try {
      expect((await runsAfter(23)).flat()).not.toContain(true);
      expect(await runsAfter(1)).toEqual([
        [false, false],
        [true, false],
        [true, true],
      ]);
    } finally {
      await store.close();
    }
  });
});
