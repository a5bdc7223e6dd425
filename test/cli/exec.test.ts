import { existsSync } from "node:fs";
import { expect } from "vitest";
import { isLastHook, isMainProcess } from "../../src/hooks/last-hook.ts";
import { kill } from "../support/sandbox.ts";
import { test } from "../support/test.ts";
import { until } from "../support/until.ts";

test("exec passes on its input, output, arguments and exit status, and adds nothing", async ({ box }) => {
  const result = await box.run(["exec", "--", "sh", "-c", 'cat; echo "$1"; exit 3', "sh", "--help $x"], {
    input: "in\n",
  });
  expect(result).toMatchObject({ code: 3, stdout: "in\n--help $x\n", stderr: "" });
  expect(existsSync(box.state)).toBe(false);
});

test("exec passes on signals", async ({ box }) => {
  const script = 'trap "echo int" INT; trap "exit 7" TERM; echo up; while :; do sleep 0.05; done';
  const { pid, output, exited } = box.start(["exec", "sh", "-c", script]);
  await until(() => output.stdout);
  kill(pid, "SIGINT");
  await until(() => output.stdout.includes("int"));
  kill(pid, "SIGTERM");
  expect((await exited).code).toBe(7);
});

test("exec names what is wrong with its command or the lease", async ({ box }) => {
  const [missing, folder, lease] = await Promise.all([
    box.run(["exec", "--", "nonesuch"]),
    box.run(["exec", "--", box.project]),
    box.run(["exec", "--", "echo"], { env: { LASTWORD_LEASE: "1m" } }),
  ]);
  expect(missing).toMatchObject({ code: 127, stderr: expect.stringContaining('no program "nonesuch"') });
  expect(folder.code).toBe(126);
  expect(lease).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining("LASTWORD_LEASE must be") });
});

test.for([
  ["claude", true],
  ["claude < sh -c claude < docker-init -- sh", true],
  ["codex < node codex < bash entry.sh", true],
  ["claude < bash", false],
  ["claude < bash -l < tini -- bash", false],
  ["claude < tmux < tini -- sleep", false],
  ["claude < sleep infinity", false],
])("in the line %s, the container ends with the agent: %s", ([line, expected]) => {
  const rows = (line as string).split(" < ").map((command, index, all) => {
    const commandLine = command.split(" ");
    return { pid: all.length - index, name: commandLine[0], commandLine };
  });
  expect(isMainProcess(rows)).toBe(expected);
  // What `docker exec` starts has no parent inside.
  expect(isMainProcess(rows.map((row) => ({ ...row, pid: row.pid + 1 })))).toBe(false);
});

test("in CI only an exit's end hook waits, and not under exec", () => {
  const waits = (report: object, env: object) => isLastHook({ report, agent: null }, { CI: "true", ...env });
  expect(waits({ kind: "end", reason: "other" }, {})).toBe(true);
  expect(waits({ kind: "end", reason: "clear" }, {})).toBe(false);
  expect(waits({ kind: "stop" }, {})).toBe(false);
  expect(waits({ kind: "end", reason: "other" }, { LASTWORD_EXEC: "x" })).toBe(false);
});
