import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test as base } from "vitest";
import { Sandbox } from "./sandbox.ts";

/** `test` with a `box` fixture: a sandbox that is gone, with all its processes, when the test is. */
export const test = base.extend<{ box: Sandbox }>({
  box: async ({ task }, use) => {
    const box = new Sandbox();
    await use(box);
    const logs = join(box.state, "logs");
    if (task.result?.state === "fail" && existsSync(logs)) {
      for (const name of readdirSync(logs))
        console.log(`${name}:\n${readFileSync(join(logs, name), "utf8").slice(-4000)}`);
    }
    await box.dispose();
  },
});
