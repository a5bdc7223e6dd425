import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { FORMATS } from "../../src/vendors/formats.ts";
import { AgentTrail } from "../../src/watcher/agent-trail.ts";
import { prompt, reply } from "../support/agent.ts";
import { test as base } from "../support/test.ts";

const test = base.extend<{ agent }>({
  agent: ({ box }, use) => {
    const conversation = (id: string) => ({ id, cwd: "/", transcriptPath: join(box.home, id) });
    const write = (id: string, line: string) => appendFileSync(conversation(id).transcriptPath, `${line}\n`);
    for (const id of ["first", "second", "old", "strangers"]) write(id, prompt("Hello"));
    const trail = new AgentTrail(FORMATS.claude, conversation("first"));
    const look = (id: string | null, basis?: "held" | "guessed") => {
      trail.take(id === null ? null : { ...conversation(id), basis, left: [conversation("old")] });
      return trail.current.id;
    };
    return use({ write, look });
  },
});

test("a write to a conversation that the agent has left is no return, but a prompt is", ({ agent }) => {
  expect([agent.look("first", "held"), agent.look("second", "held")]).toEqual(["first", "second"]);
  for (const id of ["old", "first"]) {
    agent.write(id, reply("A background command has finished."));
    expect(agent.look(id, "held")).toBe("second");
  }
  agent.write("first", prompt("Back again"));
  expect(agent.look("first", "held")).toBe("first");
});

test("what another agent left in the folder is not taken for a new conversation", ({ agent }) => {
  agent.look("first", "guessed");
  agent.look(null);
  expect([agent.look("strangers", "guessed"), agent.look("strangers", "guessed")]).toEqual(["first", "first"]);
  expect(agent.look("second", "guessed")).toBe("second");
});

test("the agent's own word needs no prompt", ({ agent }) => {
  expect([agent.look("second"), agent.look("first"), agent.look("old")]).toEqual(["second", "first", "old"]);
});
