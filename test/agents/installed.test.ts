// The last commit as the README installs it, from a clone that has since been deleted.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { endsOf, expectWhole, settled } from "../hooks/on-record.ts";
import { kill } from "../support/sandbox.ts";
import { until } from "../support/until.ts";
import { REPLY_AFTER_TOOL } from "./support/mock-model.ts";
import { INSTALLED, openAgent, test } from "./support/real-agents.ts";

test("records and closes a Claude Code that is killed in a tool call", async ({ box, model: _ }) => {
  box.entry = join(INSTALLED, "bin", "lastword");
  const install = await box.run(["install", "--vendor", "claude"]);
  expect(install).toMatchObject({ code: 0, stdout: expect.not.stringContaining("clone") });
  expect(readFileSync(join(box.state, "bin", "lastword-hook"), "utf8")).toContain(join(INSTALLED, "lib"));
  const terminal = await openAgent(box, "claude");
  await terminal.enter("jot it down DO_WRITE");
  await terminal.shows(REPLY_AFTER_TOOL);
  await until(async () => (await box.json(["ls"]))[0].activity === "idle");
  await terminal.enter("take your time DO_SLEEP");
  await until(() => box.processes().some(({ command }) => command.startsWith("sleep 300")));
  const [{ id, pid, transcript_path }] = await box.json(["ls"]);

  kill(pid);

  const [session] = await settled(box);
  expect([session.session_id, endsOf(session)]).toEqual([id, ["parent_exited"]]);
  expect(session.summary).toMatch(/Asked: jot it down.*notes\.txt.*cut off/s);
  await expectWhole(box, id, transcript_path);
  expect((await box.run(["doctor"])).stdout).toMatch(/ok +claude hooks.*ok +launcher/s);
});
