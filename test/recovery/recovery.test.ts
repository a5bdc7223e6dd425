import { readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { describe } from "vitest";
import { Agent, prompt, quiet, reply, test, watchers } from "../support/agent.ts";
import { kill } from "../support/sandbox.ts";
import { until } from "../support/until.ts";

/** A session with one line delivered, whose watcher has been killed. */
async function unwatched(agent) {
  const lines = agent.write(prompt("Add a retry"));
  const watcher = await agent.watch();
  await agent.rowWhere((row) => row.lines_sent === 1);
  kill(watcher.pid);
  await watcher.exited;
  return lines;
}

/** Makes the record say what another boot, namespace or process would have left in it. */
function alterRecord(box, field, value) {
  const db = new DatabaseSync(join(box.state, "state.db"), { timeout: 5000 });
  const { record } = db.prepare("SELECT record FROM sessions").get();
  db.prepare("UPDATE sessions SET record = ?").run(
    record.replaceAll(new RegExp(`"${field}":"[^"]*"`, "g"), `"${field}":"${value}"`),
  );
  db.close();
}

describe.concurrent("recovery", () => {
  test("closes a run whose agent and watcher died together, as of when it was last known alive", async ({
    agent,
    tap,
    box,
    expect,
  }) => {
    const lines = await unwatched(agent);
    const watcherDeadAt = Date.now();
    lines.push(...agent.write(reply("Last words")));
    await agent.die();
    expect(await agent.row()).toMatchObject({ state: "lost", activity: null, pid: null, watcher_pid: null });
    await until(() => tap.ends().length > 0);
    await quiet(box);
    expect([tap.story(), tap.lines()]).toEqual([["start", "lines", "end"], lines]);
    expect(Date.parse(tap.ends()[0].ended_at)).toBeLessThanOrEqual(watcherDeadAt);
  });

  test("is started by another session's hook", async ({ agent, tap, box, expect }) => {
    await unwatched(agent);
    await agent.die();
    await new Agent(box).start();
    expect(await until(() => tap.ends()[0])).toMatchObject({ session_id: agent.id, reason: "parent_exited" });
  });

  test("replaces a dead watcher, which goes on from the checkpoint", async ({ agent, tap, box, expect }) => {
    const lines = await unwatched(agent);
    lines.push(...agent.write(reply("Unseen")));
    expect(await box.run(["recover"])).toMatchObject({ code: 0, stderr: expect.stringContaining("Started 1 watcher") });
    await until(() => tap.lines().length === 2);
    expect([tap.story(), tap.lines()]).toEqual([["start", "lines"], lines]);
  });

  test.for([
    [{ boot: "an earlier boot" }, true],
    [{ start: "1" }, true],
    [{ host: "another", boot: "its own" }, false],
  ])(
    "with %j on record, closes: %s; and signals no stranger",
    async ([fields, closes], { agent, tap, box, expect }) => {
      await unwatched(agent);
      for (const [field, value] of Object.entries(fields)) alterRecord(box, field, value);
      if (!closes) await agent.die();
      expect((await box.run(["recover"])).code).toBe(0);
      // A watcher here could not see that agent, and would keep its lease alive for ever.
      expect(await agent.row()).toMatchObject({ state: closes ? "ended" : "running", watcher_pid: null });
      expect(tap.ends()).toHaveLength(closes ? 1 : 0);
      if (closes) expect(readFileSync(`/proc/${agent.pid}/stat`, "utf8")).toMatch(/\) S /);
    },
  );

  test("takes over from a wedged watcher, which adds nothing when it wakes", async ({ agent, tap, box, expect }) => {
    const lines = agent.write(prompt("Add a retry"));
    const watcher = await agent.watch();
    await agent.rowWhere((row) => row.lines_sent === 1);
    kill(watcher.pid, "SIGSTOP");
    lines.push(...agent.write(reply("Last words")));
    await agent.die();
    // The server waits for the stopped watcher's link otherwise.
    tap.cutConnections();
    expect((await box.run(["recover", "--wait"])).code).toBe(0);
    kill(watcher.pid, "SIGCONT");
    await watcher.exited;
    await quiet(box);
    expect([tap.story(), tap.lines()]).toEqual([["start", "lines", "end"], lines]);
  });

  test("finds a transcript that was moved while nobody watched", async ({ agent, tap, box, expect }) => {
    const lines = await unwatched(agent);
    const moved = agent.transcript.replace("-project", "-worktree");
    agent.append("", moved);
    renameSync(agent.transcript, moved);
    agent.transcript = moved;
    lines.push(...agent.write(reply("After the move")));
    await agent.die();
    await box.run(["recover"]);
    expect([tap.lines(), tap.ends()]).toMatchObject([lines, [{ transcript_path: moved }]]);
  });

  test("says what is still owed and why, exits 75, and goes on in the background", async ({
    agent,
    tap,
    box,
    expect,
  }) => {
    await unwatched(agent);
    await agent.die();
    const cure = tap.refuse();
    expect(await box.run(["recover"])).toMatchObject({
      code: 75,
      stderr: expect.stringMatching(/still owed for 1 session.*Cannot reach/),
    });
    cure();
    await until(() => tap.ends().length === 1);
  });

  test("does not fail over what another session has only just queued", async ({ agent, tap, box, expect }) => {
    const neighbour = new Agent(box);
    neighbour.write(prompt("Next door"));
    const watcher = await neighbour.watch();
    await neighbour.rowWhere((row) => row.lines_sent === 1 && !row.undelivered);
    kill(watcher.pid, "SIGSTOP");
    await unwatched(agent);
    await agent.die();
    // With its patience used up, the pass is over as soon as this end is acknowledged.
    tap.onHttp = async ({ name, at }) => {
      if (!/session-end/.test(name)) return;
      await until(() => Date.now() > at + 4000, "the pass's patience to run out");
      await neighbour.hook("Stop");
    };
    expect(await box.run(["recover"])).toMatchObject({ code: 0, stderr: expect.stringContaining("Closed 1") });
  });

  test("gives up on a frozen server after one try", async ({ agent, tap, box, expect }) => {
    await unwatched(agent);
    await agent.die();
    tap.onHttp = () => true;
    expect(await box.run(["recover"])).toMatchObject({ code: 75, stderr: expect.stringContaining("no answer") });
  });

  test("sends each end once however many recoveries race", async ({ agent, tap, box, expect }) => {
    const lines = await unwatched(agent);
    lines.push(...agent.write(reply("Last words")));
    await agent.die();
    // Holding the first request back keeps its sender in the middle of the delivery while the others look.
    const rivals = [];
    tap.onHttp = async ({ name }) => {
      if (name !== "/hooks/transcript" || rivals.length > 0) return;
      rivals.push(box.run(["recover"]), box.run(["recover"]));
      await Promise.all(rivals);
    };
    await box.run(["recover", "--wait"]);
    await quiet(box);
    expect(tap.ends()).toHaveLength(1);
    expect(await tap.transcript(agent.id)).toEqual(lines);
    expect(tap.named(/hooks\/transcript/).filter(({ at }, _, [first]) => at - first.at < 7000)).toHaveLength(1);
  });

  test("closes 50 sessions after a reboot, with model summaries one at a time inside the daily limit", async ({
    tap,
    box,
    expect,
  }) => {
    const runs = join(box.root, "model-runs");
    const model = `#!/bin/sh\necho begin >> ${runs}; cat > /dev/null; echo '{"type":"result","subtype":"success","is_error":false,"result":"By the model."}'; echo end >> ${runs}\n`;
    box.write(join(box.bin, "claude"), model, 0o755);
    box.configure({ summary: { mode: "agent", dailyLimit: 3 } });
    const first = new Agent(box);
    await unwatched(first);
    alterRecord(box, "boot", "an earlier boot");
    const db = new DatabaseSync(join(box.state, "state.db"), { timeout: 5000 });
    for (let copy = 10; copy < 59; copy++) {
      db.prepare(
        "INSERT INTO sessions SELECT ?1, rev, listed, live, managed_key, updated_at, json_set(record, '$.id', ?1) FROM sessions WHERE id = ?2",
      ).run(`copy${copy}`, first.id);
    }
    db.close();
    expect((await box.run(["recover"])).stderr).toContain("Closed 50 lost sessions");
    await until(() => tap.passed(/whats-done/).length === 50);
    await quiet(box);
    expect(tap.ends()).toHaveLength(50);
    expect(tap.passed(/whats-done/).filter(({ body }) => body.content.includes("By the model."))).toHaveLength(3);
    expect(readFileSync(runs, "utf8")).toBe("begin\nend\n".repeat(3));
    expect(watchers(box)).toEqual([]);
  });
});
