import { renameSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { describe } from "vitest";
import { prompt, quiet, reply, sample, test } from "../support/agent.ts";
import { answer } from "../support/tap.ts";
import { until } from "../support/until.ts";

const MiB = 1024 * 1024;
const filler = (bytes: number, tag = "") => reply(`${tag} ${"lorem ipsum ".repeat(bytes / 12)}`);
const sameLines = (a: string[], b: string[]) => a.length === b.length && a.every((line, index) => line === b[index]);

async function closed(agent) {
  await agent.start();
  await agent.die();
  return agent.delivered();
}

describe("lines", () => {
  test("all arrive whole through a hub that takes 32 KB: smaller batches, and HTTP for a long line", async ({
    agent,
    tap,
    expect,
  }) => {
    tap.hubLimit = 32 * 1024;
    const backlog = Array.from({ length: 2000 }, (_, index) => filler(10_000, `${index}`));
    const lines = agent.write(prompt("Go"), filler(63_000), ...backlog, filler(5 * MiB), reply("Done"));
    expect(await closed(agent)).toMatchObject({ lines_sent: lines.length, gaps: 0 });
    expect(sameLines(tap.lines(), lines)).toBe(true);
    expect(tap.named(/oversize/).length).toBeLessThan(8);
    expect(tap.passed(/SendTranscriptBatch2/).length).toBeGreaterThan(10);
  });

  test("go whole up to 15 MiB, and a longer one is a marker and a counted gap", async ({ agent, tap, expect }) => {
    const lines = agent.write(prompt("Go"), filler(15 * MiB - 200), filler(15 * MiB + 200), reply("Done"));
    expect(await closed(agent)).toMatchObject({ gaps: 1 });
    const marker = JSON.stringify({ type: "lastword_gap", cause: "oversize", bytes: lines[2].length });
    expect(sameLines(await tap.transcript(agent.id), lines.with(2, marker))).toBe(true);
  });

  test.for([400, 413, 422])(
    "refused with %i are found by bisection, and only they become gaps",
    async (status, { agent, tap, box, expect }) => {
      const isPoison = (batch) => batch.lines.some((line) => line.includes("poison"));
      tap.onHub = ({ name, body }, complete) =>
        name === "SendTranscriptBatch2" && isPoison(body[0]) && !complete({ error: "No" });
      tap.onHttp = ({ name, body }, response) =>
        name === "/hooks/transcript" && isPoison(body) && answer(response, status);
      const lines = agent.write(
        prompt("Go"),
        ...Array.from({ length: 40 }, (_, index) => reply(index % 17 === 5 ? "poison" : `${index}`)),
      );
      expect(await closed(agent)).toMatchObject({ gaps: 3 });
      expect(tap.lines()).toEqual(
        lines.map((line) => (line.includes("poison") ? expect.stringContaining('"cause":"refused"') : line)),
      );
      expect((await box.run(["show", agent.id])).stdout).toContain("Gap at line 6: refused");
    },
  );

  test("that the server hangs up on become a gap, not an endless retry", async ({ agent, tap, expect }) => {
    tap.onHttp = ({ name, body }, response) =>
      name === "/hooks/transcript" && body.lines[0].length > MiB && response.destroy();
    agent.write(prompt("Go"), filler(2 * MiB), reply("Done"));
    expect(await closed(agent)).toMatchObject({ gaps: 1 });
    expect(tap.lines().at(-1)).toBe(reply("Done"));
  });

  test("cut inside a character are held until whole, and are a gap if the agent dies there", async ({
    agent,
    tap,
    expect,
  }) => {
    const lines = agent.write(prompt("Go"));
    const whole = Buffer.from(`${reply("héllo")}\n`);
    const cut = whole.indexOf(0xc3) + 1;
    agent.append(whole.subarray(0, cut));
    await agent.start();
    await until(() => tap.lines().length === 1);
    agent.append(Buffer.concat([whole.subarray(cut), whole.subarray(0, cut)]));
    await agent.die();
    expect(await agent.delivered()).toMatchObject({ gaps: 1, lines_sent: 2 });
    expect(tap.lines()).toEqual([...lines, reply("héllo")]);
  });

  test("unterminated but whole are sent at the end, and not again after a resume", async ({ agent, tap, expect }) => {
    agent.append(prompt("Go"));
    expect(await closed(agent)).toMatchObject({ gaps: 0, lines_sent: 1 });
    const resumed = agent.resumed();
    resumed.append(`\n${reply("Back")}\n`);
    await closed(resumed);
    expect(tap.sent()).toEqual([
      [0, prompt("Go")],
      [1, reply("Back")],
    ]);
  });

  test("of a file that is truncated, rewritten longer and recreated get numbers not used before", async ({
    agent,
    tap,
    expect,
  }) => {
    const lines = agent.write(prompt("Go"), reply("one"), reply("two"));
    await agent.start();
    const versions = [
      [reply("short")],
      [reply("a much"), reply("longer"), reply("file"), reply("now")],
      [reply("anew")],
    ];
    for (const version of versions) {
      await agent.rowWhere((row) => row.lines_sent === lines.length);
      if (version === versions[2]) rmSync(agent.transcript);
      writeFileSync(agent.transcript, `${version.join("\n")}\n`);
      lines.push(...version);
    }
    await agent.die();
    await agent.delivered();
    expect(tap.sent()).toEqual(lines.map((line, number) => [number, line]));
  });

  test("follow a move with no hook, and an append that leaves the mtime alone", async ({ agent, tap, expect }) => {
    const lines = agent.write(prompt("Go"));
    await agent.start();
    await until(() => tap.lines().length === 1);
    const moved = agent.transcript.replace("-project", "-worktree");
    agent.append("", moved);
    renameSync(agent.transcript, moved);
    agent.transcript = moved;
    const { atime, mtime } = statSync(moved);
    lines.push(...agent.write(reply("Elsewhere")));
    utimesSync(moved, atime, mtime);
    await until(() => tap.lines().length === 2);
    await agent.rowWhere((row) => row.transcript_path === moved);
    expect(tap.lines()).toEqual(lines);
  });

  test("saved with a BOM, CRLF and blank lines give what the clean file gives", async ({ agent, tap, expect }) => {
    const lines = sample("claude", "tool-call");
    agent.append(`\ufeff${lines.join("\r\n\r\n")}\r\n`);
    expect(await closed(agent)).toMatchObject({ title: "Mock title", lines_sent: lines.length, gaps: 0 });
    expect(tap.sent()).toEqual(lines.map((line, index) => [index * 2, line]));
  });

  test("leave no secret in any call, title, summary or log", async ({ agent, tap, box, expect }) => {
    const token = ["ghp", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"].join("_");
    const text = `${"x".repeat(60)} ${token} postgres://app:${"s3cr3tPassw0rd"}@db/prod`;
    agent.write(prompt(text), reply(text));
    await agent.start();
    await until(() => tap.lines().length === 2);
    await agent.hook("Notification", { message: text, notification_type: "permission_prompt" });
    await agent.hook("Stop", { last_assistant_message: text });
    await agent.die();
    await until(() => tap.passed(/whats-done/).length === 1);
    await quiet(box);
    expect(tap.named(/SendTitle|notification|hooks\/stop/)).toHaveLength(3);
    expect(JSON.stringify(tap.calls) + (await box.run(["logs", agent.id])).stdout).not.toMatch(/a1B2c3|s3cr3t/);
    expect(tap.lines().map((line) => JSON.parse(line).type)).toEqual(["user", "assistant"]);
  });
});
