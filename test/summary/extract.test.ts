import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { extractSummary } from "../../src/summary/extract.ts";
import { modelInput } from "../../src/summary/model.ts";
import { recapOfLines, recapOfServer, recapOfTranscript } from "../../src/summary/recap.ts";
import { VENDORS } from "../../src/vendors/index.ts";
import { VENDOR_NAMES } from "../../src/vendors/names.ts";
import { fixture } from "../support/sandbox.ts";
import { sampleLines } from "../vendors/samples.ts";

const summaryOf = (vendor, name) => extractSummary(recapOfLines(VENDORS[vendor], sampleLines(vendor, name)));
const line = (type, content) => JSON.stringify({ type, message: { content } });
const write = (id, file_path) => line("assistant", [{ type: "tool_use", id, name: "Write", input: { file_path } }]);
const result = (tool_use_id, is_error) => line("user", [{ type: "tool_result", tool_use_id, is_error }]);

test.each(VENDOR_NAMES)("%s: what was asked and said, and how the last turn ended", (vendor) => {
  expect(summaryOf(vendor, "one-turn")).toBe("Asked: hello\nLast said: Mock reply.\nThe last turn finished.");
  expect(summaryOf(vendor, "killed-mid-turn")).toMatch(/^Asked: sleep DO_SLEEP\n.*cut off during a call to \w+\.$/s);
  expect(summaryOf(vendor, "interrupted")).toMatch(/Last asked \(of \d prompts\).*the user interrupted it\.$/s);
  expect(summaryOf(vendor, "resumed")).toMatch(/The last turn finished\.$/);
});

test.each(VENDOR_NAMES)("%s: a prompt that only a hook has seen makes the last turn a cut-off one", (vendor) => {
  const endingOf = (name, kind, isAtEnd) => {
    const path = fixture(vendor, "transcripts", `${name}.jsonl`);
    const cue = { kind, at: 0, transcriptSize: isAtEnd ? statSync(path).size : 0 };
    return recapOfTranscript(VENDORS[vendor], path, { cue }).ending?.kind;
  };
  expect(endingOf("one-turn", "prompted", true)).toBe("unwritten");
  expect(endingOf("one-turn", "prompted", false)).toBe("finished");
  expect(endingOf("one-turn", "stopped", true)).toBe("finished");
  expect(endingOf("killed-mid-turn", "prompted", true)).toBe("cut_off");
});

test("a file is named once, and not at all if its change was refused", () => {
  const lines = [
    write("1", "/a"),
    result("1"),
    write("2", "/no"),
    result("2", true),
    write("3", "/a"),
    write("4", "/b"),
  ];
  expect(extractSummary(recapOfLines(VENDORS.claude, lines))).toContain("Files changed: /a, /b\n");
});

test("an API error is given as the ending, not as the agent's last word", () => {
  const lines = ['{"type":"user","content":"hi"}', '{"type":"error","content":"[API Error: 500]"}'];
  expect(extractSummary(recapOfLines(VENDORS.gemini, lines))).toBe(
    "Asked: hi\nThe last turn was cut off by an error: [API Error: 500]",
  );
});

test("a secret is masked wherever a cut falls", () => {
  for (const cut of [400, 2000]) {
    const prompt = `${"x".repeat(cut - 26)} https://dev:hunter2hunter2hunter2@example.test/`;
    const recap = recapOfLines(VENDORS.claude, [line("user", prompt)]);
    expect(extractSummary(recap) + modelInput(recap)).not.toContain("hunter2");
  }
});

test("a long session gives a recap, a summary and a model input of bounded size that keep its start and its end", () => {
  function* lines() {
    for (let turn = 0; turn < 1000; turn++) {
      yield* [
        line("user", `task ${turn} ${"word ".repeat(600)}`),
        write(`${turn}`, `/file-${turn}`),
        result(`${turn}`),
      ];
    }
  }
  const recap = recapOfLines(VENDORS.claude, lines());
  expect(JSON.stringify(recap).length).toBeLessThan(500_000);
  expect(extractSummary(recap)).toMatch(/^Asked: task 0 .{0,400}\n.*1000 prompts.*task 999 .*\n.* and over 180 more\n/);
  expect(modelInput(recap)).toMatch(/^User: task 0 .*left out.*task 999 /s);
  expect(modelInput(recap).length).toBeLessThanOrEqual(24_000);
});

test("a server's recap serves when the transcript is gone", () => {
  const items = [
    { type: "user_prompt", content: "Add a flag" },
    null,
    { type: "edit", file_path: "cli.ts" },
    { type: "assistant_text", content: "Added." },
    { type: "whats_done", content: "An earlier summary" },
  ];
  expect(extractSummary(recapOfServer(items))).toBe("Asked: Add a flag\nLast said: Added.\nFiles changed: cli.ts");
  expect(extractSummary(recapOfServer("<html>"))).toBe("No prompt or reply could be read from this session.");
});
