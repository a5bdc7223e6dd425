import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test as base } from "vitest";
import { Sandbox } from "./sandbox.ts";

/** `test` with a `box` fixture: a sandbox that is gone, with all its processes, when the test is. */
export const test = base.extend<{ box: Sandbox }>({
  box: async ({ onTestFailed }, use) => {
    const box = new Sandbox();
    let logs: string[] = [];
    onTestFailed(() => console.log(logs.join("\n")));
    await use(box);
    const folder = join(box.state, "logs");
    const names = existsSync(folder) ? readdirSync(folder) : [];
    logs = names.map((name) => `${name}:\n${readFileSync(join(folder, name), "utf8").slice(-4000)}`);
    await box.dispose();
  },
});
