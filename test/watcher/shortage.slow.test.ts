import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe } from "vitest";
import { Database } from "../../src/base/database.ts";
import { apply } from "../../src/sessions/store/sessions.ts";
import { prompt, reply, test } from "../support/agent.ts";
import { which } from "../support/sandbox.ts";
import { until } from "../support/until.ts";

const limitDescriptors = (box, pid: number, count: number) =>
  box.spawn(which("prlimit") ?? "prlimit", [`--pid=${pid}`, `--nofile=${count}:`], { input: "" }).exited;
const logOf = (box, id: string) => readFileSync(join(box.state, "logs", `${id}.log`), "utf8");

describe.concurrent("with few descriptors", { skip: !which("prlimit") && !process.env.CI }, () => {
  test("the lines of 100 open subagents all arrive, and none is stopped", async ({ agent, tap, box, expect }) => {
    agent.write(prompt("Fan out"));
    const watcher = await agent.watch();
    await agent.rowWhere((row) => row.lines_sent === 1);
    const ids = Array.from({ length: 100 }, (_, index) => `sub${index}`);
    const pathOf = (id: string) => join(agent.transcript.replace(".jsonl", ""), "subagents", `agent-${id}.jsonl`);
    // A hundred hooks would take seconds, so all but the last are committed from here.
    const db = new Database(join(box.state, "state.db"), { migrations: [""], busyTimeoutMs: 5000 });
    db.transaction(() => {
      for (const id of ids.slice(0, -1)) {
        const subagent = { id, type: "Explore", transcriptPath: pathOf(id), stop: null };
        apply(db, agent.id, { type: "subagent_seen", run: 1, subagent });
      }
    });
    db.close();
    await agent.hook("SubagentStart", { agent_id: ids.at(-1), agent_type: "Explore" });
    const write = (id: string, text: string) => agent.append(`${reply(text, "tool_use")}\n`, pathOf(id));

    for (const id of ids) write(id, "first");
    await until(() => ids.every((id) => tap.lines(id).length === 1));
    expect(readdirSync(`/proc/${watcher.pid}/fd`).length).toBeLessThan(140);
    // Nothing else stirs, so only the poll can find this one.
    await until(() => Date.now() - (tap.calls.at(-1)?.at ?? 0) > 300);
    write("sub99", "second");
    await until(() => tap.lines("sub99").length === 2);
    expect(tap.named(/subagent-stop/)).toEqual([]);

    for (const id of ids.slice(0, -1)) write(id, "second");
    await agent.die();
    expect(await agent.delivered()).toMatchObject({ gaps: 0 });
    const both = [reply("first", "tool_use"), reply("second", "tool_use")];
    expect(ids.map((id) => tap.lines(id))).toEqual(ids.map(() => both));
    expect([tap.passed(/subagent-stop/).length, tap.ends().length]).toEqual([100, 1]);
  });

  test("a transcript that cannot be opened at the end is waited for", async ({ agent, tap, box, expect }) => {
    const lines = agent.write(prompt("Fan out"));
    const watcher = await agent.watch();
    await agent.rowWhere((row) => row.lines_sent === 1);
    await agent.hook("SubagentStart", { agent_id: "sub", agent_type: "Explore" });
    await until(() => tap.named(/WatcherConnect/).length === 2);
    await limitDescriptors(box, watcher.pid, 3);
    const path = join(agent.transcript.replace(".jsonl", ""), "subagents", "agent-sub.jsonl");
    agent.append(`${reply("Found it")}\n`, path);
    await agent.die();
    await until(() => /EMFILE/.test(watcher.output.stderr) && /ended: parent_exited/.test(watcher.output.stderr));
    await limitDescriptors(box, watcher.pid, 256);
    expect(await agent.delivered(), logOf(box, agent.id)).toMatchObject({ gaps: 0 });
    expect([tap.lines(), tap.lines("sub"), tap.ends().length]).toEqual([lines, [reply("Found it")], 1]);
  });

  test("a session is not taken for empty because it could not be read", async ({ agent, tap, box, expect }) => {
    const watcher = await agent.watch();
    await limitDescriptors(box, watcher.pid, 3);
    const lines = agent.write(prompt("Add a retry"), reply("Done"));
    await agent.die();
    await until(() => /ended: parent_exited/.test(watcher.output.stderr));
    await limitDescriptors(box, watcher.pid, 256);
    expect((await watcher.exited).stderr).toContain("2 lines sent.");
    expect([await tap.transcript(agent.id), tap.ends().length]).toEqual([lines, 1]);
  });
});
