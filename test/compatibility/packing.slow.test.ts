import { statSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { SCENES } from "../conversation/support.ts";
import { prompt, serveCommand, test } from "../server/support.ts";
import { installRelease } from "../support/release.ts";
import { until } from "../support/until.ts";
import { describeEachRelease } from "./releases.ts";

describeEachRelease("a store written by", (release) => {
  test("is compressed in the background, through kills, and its file shrinks", async ({ box, expect }) => {
    const upgrade = installRelease(box, release);
    const { lines } = SCENES.find(({ name, vendor }) => name === "work" && vendor === "claude");
    const ids = Array.from({ length: 100 }, (_, n) => `s${n}`);
    let api = await serveCommand(box);
    for (const session_id of ids) {
      await api.send([...lines, prompt(`Only ${session_id}x`)], 0, { session_id });
      await api.end(1, { session_id });
      await api.json(`/api/sessions/${session_id}/recap`);
    }
    const downloads = async (some: string[]) => (await Promise.all(some.map((id) => api.transcript(id)))).join("");
    const [all, some] = [await downloads(ids), await downloads(ids.slice(-3))];
    api.process.child.kill();
    await api.process.exited;
    const path = join(box.state, "server.db");
    const { size } = statSync(path);
    const db = new DatabaseSync(path, { timeout: 20_000 });
    const loose = () => db.prepare("SELECT count(*) AS count FROM lines").get().count as number;

    upgrade();
    for (const _ of [1, 2]) {
      const before = loose();
      api = await serveCommand(box);
      await until(() => loose() < before || before === 0);
      expect((await downloads(ids.slice(-3))) === some).toBe(true);
      api.process.child.kill("SIGKILL");
      await api.process.exited;
    }
    api = await serveCommand(box);
    await until(() => loose() === 0 && !db.prepare("SELECT 1 FROM shards WHERE name = 'words'").get());
    await until(() => statSync(path).size < size / 2, "the file to shrink");

    expect(db.prepare("PRAGMA integrity_check").all()).toEqual([{ integrity_check: "ok" }]);
    db.close();
    expect((await downloads(ids)) === all).toBe(true);
    expect((await api.json("/api/search?q=s42x")).hits).toMatchObject([{ session_id: "s42", found: "s42x" }]);
    expect(await api.json("/api/sessions?q=only")).toHaveLength(ids.length);
  });
});
