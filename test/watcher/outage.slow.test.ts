import { renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { describe } from "vitest";
import { ours, prompt, quiet, reply, sample, test } from "../support/agent.ts";
import { kill } from "../support/sandbox.ts";
import { answer } from "../support/tap.ts";
import { until } from "../support/until.ts";

/** Each fault returns its own cure. */
const FAULTS = {
  "hangs up": (tap) => tap.refuse(),
  "answers 503": (tap) => withHttp(tap, (_call, response) => answer(response, 503)),
  "is frozen": (tap) => withHttp(tap, () => true),
  "is a captive portal": (tap) =>
    withHttp(tap, (_call, response) => answer(response, 200, "<html>Sign in</html>", { "content-type": "text/html" })),
  redirects: (tap) =>
    withHttp(tap, (_call, response) => answer(response, 307, "", { location: `${tap.url}/elsewhere` })),
};

function withHttp(tap, handler) {
  tap.onHttp = handler;
  tap.cutConnections();
  return () => {
    tap.onHttp = () => false;
  };
}

describe.concurrent("when the server", () => {
  test.for(Object.keys(FAULTS))(
    "%s as the agent dies, the watcher exits and recovery delivers later",
    async (fault, { agent, tap, box, expect }) => {
      const lines = agent.write(prompt("Add a retry"));
      const watcher = await agent.watch();
      await agent.rowWhere((row) => row.lines_sent === 1);
      const cure = FAULTS[fault](tap);
      lines.push(...agent.write(reply("Last words")));
      await agent.die();
      expect((await watcher.exited).code).toBe(0);
      expect(tap.ends()).toEqual([]);
      cure();
      await until(() => tap.ends().length > 0);
      await quiet(box);
      expect([tap.story(), tap.lines(), tap.named(/elsewhere/)]).toEqual([["start", "lines", "end"], lines, []]);
      expect(await tap.session(agent.id)).toMatchObject({
        status: "ended",
        end_reason: "parent_exited",
        summary: expect.any(String),
      });
    },
  );

  test("is down from before the start through two runs, all arrives later in order", async ({
    agent,
    tap,
    box,
    expect,
  }) => {
    const cure = tap.refuse();
    await agent.start();
    const first = agent.write(...sample("claude", "killed-mid-turn"));
    await agent.die();
    expect(await agent.rowWhere((row) => row.state === "ended" && row.delivery_problem)).toMatchObject({
      undelivered: true,
      lines_sent: 0,
    });
    const resumed = agent.resumed();
    await resumed.start("resume");
    const second = resumed.write(prompt("Go on"));
    await resumed.die();
    await until(() => ours(box, /watch/).length === 0);
    cure();
    await until(() => tap.ends().length === 2);
    expect(tap.story()).toEqual(["start", "lines", "end", "start", "lines", "end"]);
    expect(tap.lines()).toEqual([...first, ...second]);
    await quiet(box);
  });

  test.for([
    ["lets a batch hang", { onHub: ({ name }) => name === "SendTranscriptBatch2" }],
    ["lets WatcherConnect hang", { onHub: ({ name }) => name === "WatcherConnect" }],
    ["lets WatcherDrainComplete hang", { onHub: ({ name }) => name === "WatcherDrainComplete" }],
    ["lets the negotiation hang", { onHttp: ({ name }) => name.endsWith("negotiate") }],
    ["lets the upgrade hang", { hangsUpgrades: true }],
    [
      "has no batch method",
      { onHub: ({ name }, complete) => name === "SendTranscriptBatch2" && !complete({ error: "Unknown hub method" }) },
    ],
  ])("%s, the watcher itself finishes over HTTP", async ([, fault], { agent, tap, expect }) => {
    Object.assign(tap, fault);
    const lines = agent.write(...sample("claude", "one-turn"));
    const watcher = await agent.watch();
    await agent.die();
    expect((await watcher.exited).stderr).not.toContain("left to recovery");
    expect([tap.story(), tap.lines()]).toEqual([["start", "lines", "end"], lines]);
  });

  test("restarts, streaming resumes over the hub with no line twice", async ({ agent, tap, expect }) => {
    const lines = agent.write(prompt("Add a retry"));
    await agent.watch();
    await agent.rowWhere((row) => row.lines_sent === 1);
    const cure = tap.refuse();
    lines.push(...agent.write(reply("While it was down")));
    await agent.rowWhere((row) => row.undelivered);
    cure();
    await until(() => tap.passed(/WatcherConnect/).length === 2 && tap.lines().length === 2);
    expect(tap.lines()).toEqual(lines);
    expect(await agent.rowWhere((row) => !row.undelivered)).toMatchObject({ state: "running", delivery_problem: null });
  });

  test("drops every link as soon as it is up, the watcher slows down and goes on over HTTP", async ({
    agent,
    tap,
    expect,
  }) => {
    tap.onHub = ({ name }, complete, hangUp) =>
      name === "WatcherConnect" && !complete({ result: tap.lines().length }) && !hangUp();
    const lines = agent.write(prompt("Add a retry"));
    await agent.watch();
    await until(() => tap.named(/WatcherConnect/).length >= 7);
    const [fifth, , seventh] = tap.named(/WatcherConnect/).slice(4);
    expect(seventh.at - fifth.at).toBeGreaterThanOrEqual(500);
    expect(tap.lines()).toEqual(lines);
  });

  test("has lost its lines, they are sent again with nothing new written", async ({ agent, tap, expect }) => {
    const lines = agent.write(...sample("claude", "one-turn"));
    await agent.watch();
    await agent.rowWhere((row) => row.lines_sent === lines.length);
    await tap.startEmptyServer();
    tap.cutConnections();
    await until(async () => (await tap.transcript(agent.id)).length === lines.length);
    expect(await tap.transcript(agent.id)).toEqual(lines);
    expect((await agent.row()).lines_sent).toBe(lines.length);
  });

  test("always wants line 0, the watcher goes back once per connect and still ends", async ({ agent, tap, expect }) => {
    tap.onHub = ({ name }, complete) => name === "WatcherConnect" && !complete({ result: 0 });
    const lines = agent.write(prompt("Add a retry"), reply("Done"));
    const watcher = await agent.watch();
    await agent.rowWhere((row) => row.lines_sent === 2);
    tap.cutConnections();
    await until(() => tap.lines().length === 4);
    await agent.die();
    await watcher.exited;
    expect([tap.lines(), tap.ends().length]).toEqual([[...lines, ...lines], 1]);
  });

  test("asks for patience with Retry-After, no process comes back sooner", async ({ agent, tap, box, expect }) => {
    tap.onHttp = ({ name }, response) =>
      /session-end/.test(name) &&
      tap.named(/session-end/).length === 1 &&
      answer(response, 429, "{}", { "retry-after": "10" });
    agent.write(prompt("Add a retry"));
    const watcher = await agent.watch();
    await agent.die();
    await watcher.exited;
    await box.run(["recover"]);
    await until(() => tap.ends().length === 1);
    const [refused, accepted, ...others] = tap.named(/session-end/);
    expect(accepted.at - refused.at).toBeGreaterThanOrEqual(10_000);
    expect([accepted.body.ended_at, others]).toEqual([refused.body.ended_at, []]);
  });

  test.for([
    ["moved once the watcher has gone", { arrives: 3, gaps: [] }],
    ["deleted once the watcher has gone", { arrives: 1, gaps: ["unreadable"] }],
    ["deleted under the watcher", { arrives: 3, gaps: [] }],
    ["rewritten under the watcher", { arrives: 2, gaps: ["rewritten"] }],
  ])(
    "is down and the transcript is %s, its lines arrive or are a counted gap",
    async ([fate, outcome], { agent, tap, box, expect }) => {
      agent.write(prompt("Add a retry"));
      const watcher = await agent.watch();
      await agent.rowWhere((row) => row.lines_sent === 1);
      const cure = withHttp(tap, (_call, response) => answer(response, 503));
      agent.write(reply("one"), reply("two"));
      const attempts = tap.named(/auth/).length;
      await until(() => tap.named(/auth/).length > attempts + 1);
      if (fate.endsWith("gone")) {
        await Promise.all([agent.die(), watcher.exited]);
        // Recovery could have the file open at this moment, and that would save the lines too.
        kill((await until(() => ours(box, /recover/)[0])).pid);
        await quiet(box);
      }
      const moved = agent.transcript.replace("-project", "-worktree");
      if (fate.startsWith("deleted")) rmSync(agent.transcript);
      else if (fate.startsWith("rewritten")) writeFileSync(agent.transcript, `${reply("anew")}\n`);
      else {
        agent.append("", moved);
        renameSync(agent.transcript, moved);
      }
      cure();
      await box.run(["recover"]);
      await until(() => tap.lines().length === outcome.arrives);
      await agent.die();
      await agent.delivered();
      const { receipt } = await box.json(["show", agent.id]);
      expect({ arrives: tap.lines().length, gaps: receipt.gaps.map(({ cause }) => cause) }).toEqual(outcome);
    },
  );

  test("has no hub and restarts empty between two batches, the lost lines are sent again", async ({
    agent,
    tap,
    expect,
  }) => {
    tap.onHttp = ({ name }, response) => name.endsWith("negotiate") && answer(response, 404);
    const lines = agent.write(prompt("Add a retry"), reply("one"));
    await agent.watch();
    await agent.rowWhere((row) => row.lines_sent === 2);
    await tap.startEmptyServer();
    await until(() => Date.now() > tap.calls.at(-1).at + 600, "a pause in the watcher's requests");
    lines.push(...agent.write(reply("two")));
    await agent.rowWhere((row) => row.lines_sent === 3);
    expect(await tap.transcript(agent.id)).toEqual(lines);
  });

  test("answers 500 for a while, a subagent's stop and the summary still arrive", async ({
    agent,
    tap,
    box,
    expect,
  }) => {
    tap.onHttp = ({ name }, response) =>
      /subagent-stop|whats-done/.test(name) && tap.named(new RegExp(name)).length < 4 && answer(response, 500);
    agent.write(prompt("Add a retry"));
    await agent.start();
    await agent.hook("SubagentStart", { agent_id: "a1", agent_type: "general-purpose" });
    await agent.die();
    await until(() => tap.passed(/whats-done/).length === 1);
    expect(tap.story().slice(-2)).toEqual(["subagent-stop", "end"]);
    expect((await box.json(["show", agent.id])).receipt.refused).toEqual([]);
  });

  test("asks for a long wait, a watcher that obeys is not taken for wedged", async ({ agent, tap, box, expect }) => {
    agent.write(prompt("Add a retry"));
    tap.onHttp = (_call, response) => answer(response, 429, "{}", { "retry-after": "600" });
    await agent.start();
    const { watcher_pid } = await agent.rowWhere((row) => row.delivery_problem);
    kill(watcher_pid, "SIGSTOP");
    const db = new DatabaseSync(join(box.state, "state.db"), { timeout: 5000 });
    db.exec("UPDATE outbox SET queued_at = 0; UPDATE claims SET renewed_at = 0");
    db.close();
    expect((await box.run(["recover"])).code).toBe(75);
    expect((await agent.row()).watcher_pid).toBe(watcher_pid);
  });

  test("is the built-in one and is killed, it is started again", async ({ agent, box, expect }) => {
    agent.write(prompt("Add a retry"));
    await agent.start();
    await agent.rowWhere((row) => row.lines_sent === 1);
    kill(ours(box, /serve/)[0].pid);
    agent.write(reply("Done"));
    await agent.die();
    expect(await agent.delivered()).toMatchObject({ lines_sent: 2, end_reason: "parent_exited" });
  });
});
