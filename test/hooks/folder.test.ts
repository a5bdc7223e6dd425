import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, vi } from "vitest";
import { commitHook, prepareHook } from "../../src/hooks/intake.ts";
import { pendingOf } from "../../src/sessions/store/outbox.ts";
import { apply, getSession } from "../../src/sessions/store/sessions.ts";
import { openState } from "../../src/sessions/store/state-db.ts";
import { claude } from "../../src/vendors/claude/index.ts";
import { test as base } from "../support/test.ts";

const ID = "5d82df9fda0c4b0f8a6d1f2e3c4b5a69";
const WORKTREE = "/shop/.claude/worktrees/fix";

/** Takes Claude Code's hooks in, in this process. */
class Conversation {
  transcript = "";

  constructor(
    private box,
    readonly db,
  ) {}

  pathIn = (folder: string) => join(this.box.root, folder.replace(/[^A-Za-z0-9]/g, "-").slice(0, 210), `${ID}.jsonl`);

  fileUnder(folder: string) {
    if (this.transcript) rmSync(this.transcript);
    this.transcript = this.box.write(this.pathIn(folder), "{}\n");
  }

  /** Returns the session's folder after the hook. */
  hook(hook_event_name: string, cwd: string, more = {}) {
    const report = claude.readHook({ session_id: ID, hook_event_name, cwd, transcript_path: this.transcript, ...more });
    const hook = { vendor: "claude", report, at: Date.now(), agent: null, server: "s", unrecorded: null, launch: null };
    commitHook(this.db, prepareHook(this.db, hook));
    return getSession(this.db, ID).cwd;
  }
}

const test = base.extend<{ talk: Conversation }>({
  talk: async ({ box }, use) => {
    vi.stubEnv("LASTWORD_HOME", join(box.root, "state"));
    const db = openState();
    vi.unstubAllEnvs();
    await use(new Conversation(box, db));
    db.close();
  },
});

test.for(["/shop", "unrelated"])("the shell's cd moves no session whose transcript is in %s", (filed, { talk }) => {
  talk.fileUnder(filed);
  talk.hook("SessionStart", "/shop");
  expect([
    talk.hook("Stop", "/shop/packages/api"),
    talk.hook("SessionStart", "/shop/vendor/nested", { source: "compact" }),
    talk.hook("SubagentStart", WORKTREE, { agent_id: "a1", agent_type: "Explore" }),
    talk.hook("UserPromptSubmit", "/added"),
    talk.hook("SessionEnd", "/shop/packages/api"),
  ]).toEqual(Array(5).fill("/shop"));
});

test.for(["/shop", `/shop/${"x".repeat(220)}`])(
  "a session first seen after a cd is in the agent's folder (%#)",
  (folder, { talk }) => {
    talk.fileUnder(folder);
    expect(talk.hook("UserPromptSubmit", `${folder}/api`)).toBe(folder);
  },
);

test.for([false, true])(
  "the folder follows the transcript (the watcher sees it move first: %s)",
  (isSeen, { talk }) => {
    talk.fileUnder("/shop");
    talk.hook("SessionStart", "/shop");
    for (const [folder, shell] of [
      [WORKTREE, `${WORKTREE}/src`],
      ["/shop", "/shop"],
      ["/blog", "/blog"],
    ]) {
      const from = talk.transcript;
      talk.fileUnder(folder);
      if (isSeen) apply(talk.db, ID, { type: "moved", from, to: talk.transcript });
      expect(talk.hook("Stop", shell)).toBe(folder);
    }
  },
);

test("a transcript that moves to a path that tells nothing takes the session to the hook's folder", ({ talk }) => {
  talk.fileUnder("one");
  talk.hook("SessionStart", "/shop");
  talk.fileUnder("two");
  expect(talk.hook("Stop", "/blog")).toBe("/blog");
});

test.for(["/blog", "/shop/api"])("a resume from %s moves the session, and its start says so", (folder, { talk }) => {
  talk.fileUnder("/shop");
  talk.hook("SessionStart", "/shop");
  apply(talk.db, ID, { type: "crossed" });
  talk.hook("SessionEnd", "/shop");
  talk.hook("SessionStart", folder, { source: "resume", transcript_path: talk.pathIn(folder) });
  expect(talk.hook("Stop", `${folder}/src`)).toBe(folder);
  expect(pendingOf(talk.db, ID).map(({ event }) => [event.kind, event.cwd])).toEqual([
    ["start", "/shop"],
    ["end", "/shop"],
    ["start", folder],
    ["stop", folder],
  ]);
});
