import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe } from "vitest";
import { prompt, quiet, reply, test, watchers } from "../support/agent.ts";
import { answer } from "../support/tap.ts";
import { until } from "../support/until.ts";

const remove = (folder: string) => rmSync(folder, { recursive: true, maxRetries: 5 });

/** A session whose first line has been delivered by the watcher that its hook started. */
async function recorded(agent) {
  const lines = agent.write(prompt("Add a retry"));
  await agent.start();
  await agent.rowWhere((row) => row.lines_sent === 1);
  return lines;
}

function askBuiltin(box, path: string) {
  const { url, token } = JSON.parse(readFileSync(join(box.state, "server.json"), "utf8"));
  return fetch(url + path, { headers: { authorization: `Bearer ${token}` } });
}

describe.concurrent("when the home is deleted under a watcher", () => {
  test("it finishes with the token that it had, and makes no new home", async ({ agent, tap, box, expect }) => {
    box.configure({ server: { url: tap.url, token: "sesame" } });
    tap.onHttp = ({ name, headers }, response) =>
      name === "/auth/config"
        ? answer(response, 200, '{"provider":"Token"}')
        : headers.authorization !== "Bearer sesame" && answer(response, 401);
    const lines = await recorded(agent);
    remove(box.state);
    lines.push(...agent.write(reply("Working")));
    await until(() => tap.lines().length === 2);
    lines.push(...agent.write(reply("Last words")));
    await agent.die();
    await quiet(box);
    expect([tap.lines(), tap.story()]).toEqual([lines, ["start", "lines", "end"]]);
    expect(tap.ends()).toMatchObject([{ reason: "parent_exited" }]);
    expect(existsSync(box.state)).toBe(false);
  });

  test("it leaves the session to the watcher of a new home", async ({ agent, tap, box, expect }) => {
    const lines = await recorded(agent);
    const [old] = watchers(box);
    remove(box.state);
    lines.push(...agent.write(prompt("And a test")));
    await agent.hook("UserPromptSubmit", { prompt: "And a test" });
    await until(() => watchers(box).length === 1 && watchers(box)[0].pid !== old.pid);
    expect(tap.ends()).toEqual([]);
    lines.push(...agent.write(reply("Last words")));
    await agent.die();
    await agent.delivered();
    await quiet(box);
    expect([await tap.transcript(agent.id), tap.ends().length]).toEqual([lines, 1]);
  });

  test("a new built-in server gets the whole run, each time", async ({ agent, box, expect }) => {
    const lines = await recorded(agent);
    remove(box.state);
    lines.push(...agent.write(reply("Working")));
    await until(async () => (await askBuiltin(box, `/api/sessions/${agent.id}/last-line`)).status === 200);
    remove(box.state);
    lines.push(...agent.write(reply("Last words")));
    await agent.die();
    await quiet(box);
    const stored = await (await askBuiltin(box, `/api/sessions/${agent.id}/transcript`)).text();
    expect(stored.trimEnd().split("\n")).toEqual(lines);
    expect(await (await askBuiltin(box, `/api/sessions/${agent.id}`)).json()).toMatchObject({
      status: "ended",
      end_reason: "parent_exited",
      cwd: agent.cwd,
      runs: [{ source: "startup" }],
    });
  });

  test("nothing stays or comes back if the transcript has gone too", async ({ agent, box, expect }) => {
    await recorded(agent);
    remove(box.home);
    remove(box.state);
    await until(() => box.processes().every(({ pid }) => pid === agent.pid));
    expect(existsSync(box.state)).toBe(false);
  });
});
