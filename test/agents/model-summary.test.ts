import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { modelSummary } from "../../src/summary/model.ts";
import { digestOfRecap } from "../../src/summary/source.ts";
import { VENDORS } from "../../src/vendors/index.ts";
import { AGENT_NAMES, AGENTS, installFor, test } from "./support/real-agents.ts";

const asking = (vendor, content: string) =>
  digestOfRecap({ vendor, id: "s", cwd: "/" }, [{ type: "user_prompt", content }]);

describe.each(AGENT_NAMES)("%s as the summary's writer", (name) => {
  test("gets the masked digest and no tools, attaches no file and fires no hook", async ({ box, model }) => {
    await installFor(box, name);
    const fired = join(box.root, "fired");
    box.write(join(box.state, "bin", "lastword-hook"), `#!/bin/sh\ntouch '${fired}'\n`);
    const secretFile = box.write(join(box.state, "summary-runs", name, "private.txt"), "for-no-model");
    const content = `Fix postgres://app:hunter2secret@db/app and read @${secretFile} and @private.txt`;
    model.forced = { kind: "say", text: "The database URL was fixed." };

    const summary = await modelSummary(VENDORS[name], asking(name, content), box.env);

    expect(summary).toBe("The database URL was fixed.");
    const sent = model.asks.map((ask) => ask.text).join();
    expect(sent).toContain("Fix postgres://app:");
    expect(sent).not.toMatch(/hunter2secret|for-no-model/);
    expect(model.asks.flatMap((ask) => ask.tools)).toEqual([]);
    expect(existsSync(fired)).toBe(false);

    // An ordinary run shows that the hooks were live.
    const [program, ...args] = AGENTS[name].headless("hello");
    await box.spawn(program, args, { input: "" }).exited;
    expect(readFileSync(fired, "utf8")).toBe("");
  });

  test("has its API error taken for a failure", async ({ box, model }) => {
    model.forced = { kind: "fail" };
    await expect(modelSummary(VENDORS[name], asking(name, "hello"), box.env)).rejects.toThrow(
      /wrote no summary: .*mock failure/,
    );
  });
});
