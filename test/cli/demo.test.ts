import { readdirSync, readFileSync } from "node:fs";
import { expect } from "vitest";
import { test } from "../support/test.ts";
import { until } from "../support/until.ts";

/** The demo builds its processes' environment from nothing, so they are known by the scratch home in it. */
function leftovers(box) {
  const environ = (pid) => {
    try {
      return readFileSync(`/proc/${pid}/environ`, "latin1");
    } catch {
      return "";
    }
  };
  return [
    ...readdirSync(box.env.TMPDIR),
    ...readdirSync("/proc").filter((pid) => environ(pid).includes(`${box.env.TMPDIR}/lastword-demo-`)),
  ];
}

test("the demo closes a killed session, touches no real home and leaves nothing behind", async ({ box }) => {
  const { code, stdout } = await box.run(["demo"], { env: { LASTWORD_URL: "http://127.0.0.1:1" } });
  expect(stdout).toMatch(
    /\d+ ms later the server has the end: parent_exited[\s\S]*all \d+ lines[\s\S]*Asked: [\s\S]*cut off/,
  );
  expect([code, leftovers(box), readdirSync(box.home)]).toEqual([0, [], []]);
  expect(readdirSync(box.root)).not.toContain("state");
});

test("an interrupted demo cleans up too", async ({ box }) => {
  const demo = box.start(["demo"]);
  await until(() => demo.output.stdout);
  demo.child.kill("SIGINT");
  expect(await demo.exited).toMatchObject({ code: 1, stderr: expect.stringContaining("interrupted") });
  expect(leftovers(box)).toEqual([]);
});
