import { cpSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect } from "vitest";
import { expectTruth } from "../conversation/support.ts";
import { expectWhole, recorded } from "../hooks/on-record.ts";
import { Agent, prompt, reply, test } from "../support/agent.ts";
import { initRepository } from "../support/git.ts";
import { kill } from "../support/sandbox.ts";
import { answer } from "../support/tap.ts";
import { until } from "../support/until.ts";
import { compressed, importAll, leaveOnDisk, SECRET, VENDORS } from "./support.ts";

const NOTHING = { imported: 0, adopted: 0, skipped: 0, failed: 0 };

test("keeps each agent's dates, folder, subagents and tokens, asks no model, and doubles nothing", async ({ box }) => {
  const scenes = VENDORS.map((vendor) => ({ vendor, ...leaveOnDisk(box, vendor) }));
  box.configure({ summary: { mode: "agent" } });
  for (const vendor of VENDORS) box.write(join(box.bin, vendor), `#!/bin/sh\ntouch ${box.home}/asked\n`, 0o755);
  expect(await box.run(["import"])).toMatchObject({ code: 1, stderr: expect.stringContaining("--yes") });
  expect(await box.json(["import", "--dry-run"])).toEqual({ ...NOTHING, imported: 3 });
  expect(await box.json(["import", "--dry-run", "--since", "2026-12-28"])).toEqual({ ...NOTHING, skipped: 3 });
  expect(await box.json(["ls"])).toEqual([]);

  expect(await importAll(box, "--vendor", "codex")).toEqual({ ...NOTHING, imported: 1 });
  expect(await importAll(box)).toEqual({ ...NOTHING, imported: 2, skipped: 1 });
  expect(await importAll(box)).toEqual({ ...NOTHING, skipped: 3 });

  const [sessions, usage] = [await recorded(box), await box.json(["usage", "--by", "agent"])];
  for (const { vendor, id, paths, truth } of scenes) {
    const session = sessions.find(({ session_id }) => session_id === id);
    expect(session).toMatchObject({
      ...{ status: "ended", end_detail: "imported", cwd: box.project, runs: [{}], subagents: [{ stopped: true }] },
      branch: vendor === "gemini" ? null : "feat/auth",
      started_at: expect.stringMatching(/^2026-12-26T20:44/),
      ended_at: expect.stringMatching(/^2026-12-26T20:4/),
      summary: expect.stringMatching(/^Asked: Why are users/),
    });
    expectTruth(expect, session.digest, truth, vendor);
    expect(usage.find(({ key }) => key === vendor)).toMatchObject(session.digest.usage);
    await expectWhole(
      box,
      id,
      box.write(join(box.root, "all"), paths.map((path) => readFileSync(path, "utf8")).join("")),
    );
  }
  expect(readdirSync(box.home)).not.toContain("asked");
});

test.for([/session-start/, /hooks\/transcript/, /session-end/])(
  "that is killed at %s goes on where it was",
  async (step, { box, tap }) => {
    const { id, paths } = leaveOnDisk(box, "claude");
    tap.onHttp = ({ name }) => step.test(name);
    const first = box.start(["import", "--yes"]);
    await until(() => tap.named(step).length > 0);
    expect(await box.run(["import", "--yes"])).toMatchObject({ code: 75, stderr: expect.stringContaining("Another") });
    kill(first.pid);
    await first.exited;
    await box.killAll(/ serve /);
    tap.onHttp = () => false;

    expect(await importAll(box)).toEqual({ ...NOTHING, imported: 1 });

    expect([tap.starts().length, tap.ends().length]).toEqual([1, 1]);
    expect(await tap.transcript(id)).toHaveLength(readFileSync(paths[0], "utf8").split("\n").length - 1);
  },
);

test("masks, and takes up what was added to an imported session as its next run", async ({ box, agent }) => {
  const dated = (line: string, day: number) =>
    JSON.stringify({ ...JSON.parse(line), cwd: box.project, timestamp: `2026-03-0${day}T10:00:00.000Z` });
  agent.write(dated(prompt(`Use ${SECRET}`), 1), dated(reply("Done"), 1));
  await importAll(box);
  agent.write(dated(prompt("And again"), 2), dated(reply("Done again"), 2));
  expect(await importAll(box)).toMatchObject({ imported: 1 });
  const [{ runs, title }] = await recorded(box);
  expect(runs.map(({ started_at }) => started_at.slice(0, 10))).toEqual(["2026-03-01", "2026-03-02"]);
  await expectWhole(box, agent.id, agent.transcript);
  expect(title + (await box.run(["cat", agent.id, "--raw"])).stdout).not.toContain(SECRET);
});

test("leaves out an excluded repository with its worktrees, and what was deleted on any machine", async ({ box }) => {
  const [worktree, open] = [join(box.root, "hotfix"), join(box.root, "open")];
  initRepository(box)("worktree", "add", worktree);
  mkdirSync(open);
  leaveOnDisk(box, "claude");
  leaveOnDisk(box, "gemini", "work", worktree);
  const { id } = leaveOnDisk(box, "codex", "work", open);
  await box.run(["exclude", box.project]);
  expect(await importAll(box)).toEqual({ ...NOTHING, imported: 1, skipped: 2 });
  expect((await box.run(["rm", id, "--purge", "--yes"])).code).toBe(0);
  expect((await box.run(["import", "--yes"])).stdout).toMatch(/Nothing was imported.*1 deleted from the server/s);

  await box.killAll(/ serve /);
  for (const name of readdirSync(box.state)) if (name.startsWith("state.db")) rmSync(join(box.state, name));
  expect(await importAll(box)).toEqual({ ...NOTHING, skipped: 3 });
  expect(await recorded(box)).toEqual([]);
});

test("reads archived and compressed rollouts, and names each file that it cannot read", async ({ box }) => {
  const { id, paths, subagents, truth } = leaveOnDisk(box, "codex");
  for (const path of [...paths, ...subagents]) {
    box.write(join(box.home, ".codex", "archived_sessions", `${basename(path)}.zst`), compressed(readFileSync(path)));
    rmSync(path);
  }
  const [cut] = leaveOnDisk(box, "codex", "question").paths;
  box.write(`${cut}.zst`, compressed(readFileSync(cut)).subarray(0, -100));
  rmSync(cut);
  const binary = new Agent(box);
  binary.append(Buffer.from([0, 255, 254, 10, 1, 2, 10]));
  new Agent(box).append("");

  const { code, stdout, stderr } = await box.run(["import", "--yes", "--json"]);

  expect([code, JSON.parse(stdout)]).toEqual([1, { ...NOTHING, imported: 1, skipped: 1, failed: 2 }]);
  expect([`${cut}.zst`, binary.transcript].filter((path) => !stderr.includes(path))).toEqual([]);
  const [session] = await recorded(box);
  expect(session.session_id).toBe(id);
  expectTruth(expect, session.digest, truth, "codex");
  expect(readdirSync(join(box.state, "unpacked"))).toEqual([]);
  expect((await box.run(["show", id])).stdout).toContain("Cut off in: npm run migrate");
  expect((await box.run(["resume", id, "--print"])).stderr).toContain("codex unarchive");
});

test("is offered by install, which does not fail for a no", async ({ box }) => {
  leaveOnDisk(box, "claude");
  expect(await box.run(["install"])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/Found 1 session on disk.*`lastword import` records past sessions/s),
  });
  expect(await box.json(["ls"])).toEqual([]);
  expect((await box.run(["install", "--yes"])).stdout).toContain("Imported 1 session.");
});

const detailOf = async (tap, id) => (await fetch(`${tap.upstream}/api/sessions/${id}`)).json();

/** The server says that it takes whole sessions in its answer to a start. */
async function afterFirstImport(box, agent) {
  agent.write(prompt("First"), reply("Done"));
  await importAll(box);
}

test("gives the same record in one request as in many", async ({ box, agent, tap }) => {
  initRepository(box);
  const scenes = VENDORS.map((vendor) => leaveOnDisk(box, vendor));
  const ids = scenes.map(({ id }) => id);
  const view = async (id) => {
    const { last_seen_at: _, ...session } = await detailOf(tap, id);
    const { receipt, digest, summary, branch } = await box.json(["show", id]);
    // `show` gives the server only a moment to confirm its copy.
    delete receipt.server_copy;
    return { session, lines: await tap.transcript(id), local: { receipt, digest, summary, branch } };
  };
  tap.onHttp = ({ name }, response) => /hooks\/import/.test(name) && answer(response, 404);
  await importAll(box);
  const many = await Promise.all(ids.map(view));
  await box.killAll();
  rmSync(box.state, { recursive: true });
  await tap.startEmptyServer();
  tap.onHttp = () => false;
  const hidden = join(box.root, "hidden");
  renameSync(box.home, hidden);
  await afterFirstImport(box, agent);
  cpSync(hidden, box.home, { recursive: true });
  const starts = tap.starts().length;

  expect(await importAll(box)).toEqual({ ...NOTHING, imported: 3, skipped: 1 });

  expect(await Promise.all(ids.map(view))).toEqual(many);
  // Codex's is in two files, and goes the long way.
  expect(tap.starts().length - starts).toBe(scenes.filter(({ paths }) => paths.length > 1).length);
});

test.for(["is killed before the answer", "is refused"])(
  "masks in one request too, and records a session once if that %s",
  async (fate, { box, agent, tap }) => {
    await afterFirstImport(box, agent);
    const second = new Agent(box);
    second.write(prompt(`Use ${SECRET}`), reply("Done"));
    const db = new DatabaseSync(join(box.state, "state.db"), { timeout: 5000 });
    const isKilled = fate !== "is refused";
    // The server stores it, and the import cannot note that.
    tap.onHttp = ({ name }, response) =>
      /hooks\/import/.test(name) && (isKilled ? void db.exec("BEGIN IMMEDIATE") : answer(response, 500));
    const first = box.start(["import", "--yes"]);
    await until(async () => (await tap.session(second.id))?.status === "ended");
    if (isKilled) kill(first.pid);
    await first.exited;
    db.close();

    await importAll(box);

    expect(await detailOf(tap, second.id)).toMatchObject({ runs: [{ end_detail: "imported" }], lines: 2 });
    expect((await second.row()).undelivered).toBeFalsy();
    expect([tap.named(/hooks\/import/).length, JSON.stringify(tap.calls).includes(SECRET)]).toEqual([
      isKilled ? 2 : 1,
      false,
    ]);
    expect((await tap.transcript(second.id)).join()).toContain("Use [REDACTED]");
  },
);
