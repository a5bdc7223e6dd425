import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { describe } from "vitest";
import { Agent, prompt, quiet, test } from "../support/agent.ts";
import { which } from "../support/sandbox.ts";
import { until } from "../support/until.ts";

const inSpool = (box, name = "") => join(box.state, "spool", name);
const setAside = (box, name = "") => join(box.state, "spool-set-aside", name);

/** Has these hooks spool themselves, by way of a state.db that cannot be opened, and returns their files' names. */
async function spooled(box, fire: () => Promise<unknown>) {
  const path = box.write(join(box.state, "state.db"), "not a database, ".repeat(100));
  await fire();
  rmSync(path);
  return readdirSync(inSpool(box)).sort();
}

describe.concurrent("the spool", () => {
  test("sets aside what it cannot read, holds nothing up for it, and doctor counts it", async ({
    agent,
    tap,
    box,
    expect,
  }) => {
    const lines = agent.write(prompt("Add a retry"));
    const [good] = await spooled(box, () => agent.start());
    const text = readFileSync(inSpool(box, good), "utf8");
    const hook = JSON.parse(text);
    const contents = [
      "",
      text.slice(0, 50),
      "\0".repeat(200),
      "null",
      '{"report":{}}',
      ...[
        { vendor: "other" },
        { agent: { process: null } },
        { at: 1e300 },
        { server: "nowhere" },
        { report: { ...hook.report, cwd: 7 } },
      ].map((damage) => JSON.stringify({ ...hook, ...damage })),
    ];
    for (const [index, content] of contents.entries()) box.write(inSpool(box, `0-${index}.v1.json`), content);
    mkdirSync(inSpool(box, "0-folder.v1.json"));
    symlinkSync("nowhere", inSpool(box, "0-link.v1.json"));
    await box.spawn(which("mkfifo"), [inSpool(box, "0-fifo.v1.json")]).exited;
    box.write(inSpool(box, "0-newer.v2.json"), "{}");

    await new Agent(box).start();
    await until(() => tap.lines().length === 1);
    await agent.die();
    await agent.delivered();
    expect([tap.story(), tap.lines(), readdirSync(inSpool(box))]).toEqual([
      ["start", "lines", "end"],
      lines,
      ["0-newer.v2.json"],
    ]);
    expect(contents.map((_, index) => readFileSync(setAside(box, `0-${index}.v1.json`), "utf8"))).toEqual(contents);
    expect((await box.run(["doctor"])).stdout).toMatch(
      /warning +backlog +13 spooled hooks .*set aside in .*spool-set-aside\n.*hooks.log/,
    );
    expect(readFileSync(join(box.state, "logs", "hooks.log"), "utf8")).toContain(
      "0-9.v1.json: its report.cwd is missing or wrong",
    );
  });

  test("sets aside a hook whose commit throws, and takes it in when it is moved back", async ({
    agent,
    tap,
    box,
    expect,
  }) => {
    const other = new Agent(box);
    for (const each of [agent, other]) each.write(prompt("Add a retry"));
    const [first] = await spooled(box, () => agent.start().then(() => other.start()));
    renameSync(inSpool(box), join(box.root, "held"));
    await box.run(["ls"]);
    const db = new DatabaseSync(join(box.state, "state.db"), { timeout: 5000 });
    db.exec(
      `CREATE TRIGGER no BEFORE INSERT ON sessions WHEN new.id = '${agent.id}' BEGIN SELECT raise(FAIL, 'no'); END`,
    );
    renameSync(join(box.root, "held"), inSpool(box));
    await box.run(["recover"]);
    await other.rowWhere((row) => row.lines_sent === 1);
    expect(readdirSync(setAside(box))).toEqual([first]);

    db.exec("DROP TRIGGER no");
    db.close();
    renameSync(setAside(box, first), inSpool(box, first));
    await box.run(["recover"]);
    await agent.rowWhere((row) => row.lines_sent === 1);
    expect(tap.starts().map(({ session_id }) => session_id)).toEqual([other.id, agent.id]);
  });

  test("keeps every kind of hook through a database that stays locked", async ({ agent, tap, box, expect }) => {
    agent.write(prompt("Add a retry"));
    await box.run(["ls"]);
    const db = new DatabaseSync(join(box.state, "state.db"), { timeout: 5000 });
    db.exec("BEGIN IMMEDIATE");
    const events = [
      "SessionStart",
      "UserPromptSubmit",
      "Notification",
      "SubagentStart",
      "SubagentStop",
      "Stop",
      "SessionEnd",
    ];
    for (const event of events) await agent.hook(event, { agent_id: "a1", agent_type: "Explore", reason: "clear" });
    expect(readdirSync(inSpool(box))).toHaveLength(events.length);
    db.close();
    await until(() => tap.ends().length > 0);
    await quiet(box);
    expect([tap.ends(), existsSync(setAside(box))]).toMatchObject([[{ reason: "clear" }], false]);
  });
});
