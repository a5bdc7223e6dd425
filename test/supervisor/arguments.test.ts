import { join } from "node:path";
import { expect } from "vitest";
import { keptArguments } from "../../src/vendors/launch-profile.ts";
import { LAUNCH_PROFILES } from "../../src/vendors/launch-profiles.ts";
import { test } from "../support/test.ts";

test.for([
  ["claude", "--model opus --add-dir a b --verbose", "--model opus --add-dir a b --verbose"],
  ["claude", "--dangerously-skip-permissions fix-it", "--dangerously-skip-permissions"],
  ["claude", "fix-it --model=opus", "--model=opus"],
  ["claude", "--resume 1234 --fork-session --model opus", "--model opus"],
  ["claude", "-c --model opus -- --a-prompt", "--model opus"],
  ["codex", "resume 1234 -c a=b go-on", "-c a=b"],
  ["codex", "resume --last --search", "--search"],
  ["gemini", "-y -i fix-it -m flash", "-y -m flash"],
] as const)("a later launch of %s %s keeps %s", ([vendor, given, kept]) => {
  expect(keptArguments(given.split(" "), LAUNCH_PROFILES[vendor].syntax)).toEqual(kept.split(" "));
});

test("Claude Code's hooks are added to the user's own --settings", ({ box }) => {
  const theirs = { model: "opus", hooks: { Stop: ["theirs"], PreToolUse: ["theirs"] } };
  box.write(join(box.project, "mine.json"), JSON.stringify(theirs));
  for (const given of [["--settings", "mine.json"], [`--settings=${JSON.stringify(theirs)}`]]) {
    const [option, settings, ...rest] =
      LAUNCH_PROFILES.claude.withHooks?.([...given, "--verbose"], { Stop: ["ours"] }, box.project) ?? [];
    expect([option, ...rest]).toEqual(["--settings", "--verbose"]);
    expect(JSON.parse(settings)).toEqual({
      model: "opus",
      hooks: { Stop: ["theirs", "ours"], PreToolUse: ["theirs"] },
    });
  }
});

test("a Claude Code conversation belongs to its project, wherever its shell has gone", () => {
  const folderOf = (cwd) =>
    LAUNCH_PROFILES.claude.folderOf?.({ id: "1", cwd, transcriptPath: "/c/projects/-home-my-app/1.jsonl" });
  expect(["/home/my.app/src/lib", "/home/my.app", "/tmp"].map(folderOf)).toEqual([
    "/home/my.app",
    "/home/my.app",
    "/tmp",
  ]);
});
