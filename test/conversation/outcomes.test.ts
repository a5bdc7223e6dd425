// What a turn is said to have come to, where the plain reading of its last record would be false.
import { describe, expect, test } from "vitest";
import { judgeActivity } from "../../src/conversation/activity.ts";
import { gistOf } from "../../src/conversation/gist.ts";
import { claude, codex, gemini } from "./records.ts";
import { digestFrom, fold } from "./support.ts";

const turnsOf = (vendor, lines) => digestFrom(vendor, lines).turns.map(({ prompt, outcome }) => [prompt, outcome]);
const stopped = (text, stop_reason) => claude.says("", { message: { content: [{ type: "text", text }], stop_reason } });
const info = (content) => ({ id: "i", type: "info", content });
const ASKED = claude.user("Why?");
const ANSWER = "The cache races. The migration has not been run.";

describe("the outcome", () => {
  const plan = [claude.calls("1", "TodoWrite", { todos: [] }), claude.result("1")];
  const work = [claude.calls("1", "Bash", { command: "make" }), claude.result("1")];
  const refusedStop = claude.user("Stop hook feedback:\nRun make", { isMeta: true });
  test.each([
    ["a last word after the plan is ticked off", [stopped(ANSWER, "tool_use"), ...plan], `${ANSWER} Done.`],
    ["a second block", [claude.says(ANSWER)], `${ANSWER} Done.`],
    ["work that a Stop hook asked for", [claude.says(ANSWER), refusedStop, ...work], `${ANSWER} Done.`],
    ["work that it announced", [stopped("The build is broken, so I will look.", "tool_use"), ...work], "Done."],
  ])("of an answer followed by %s", (_, records, outcome) => {
    expect(turnsOf("claude", [ASKED, ...records, claude.says("Done.")])).toEqual([["Why?", outcome]]);
  });

  test("of a reply that ran out of tokens is the error that follows, without its JSON", () => {
    const error = claude.says('API Error: 400 {"type":"error","error":{"message":"too long"},"request_id":"r"}', {
      isApiErrorMessage: true,
    });
    expect(turnsOf("claude", [ASKED, stopped("First,", "max_tokens"), error])).toEqual([
      ["Why?", "Failed: API Error: 400 too long\nBefore that: First,"],
    ]);
  });

  test("is a Codex event's reply, where no item has it", () => {
    const done = codex.event("task_complete", { last_agent_message: `${ANSWER}\n<oai-mem-citation>x` });
    expect(turnsOf("codex", [...codex.turn("Why?").slice(0, -1), done])).toEqual([["Why?", ANSWER]]);
  });

  test.each([
    ["Fixed 2**8 and `a**b**c` in **one** go", "Fixed 2**8 and a**b**c in one go"],
    ["## Fixed\n- login\n\n## Still broken\n- logout\n- reset", "Fixed: login. Still broken: logout; reset"],
    [
      "Results:\n\n| Suite | Result |\n|---|:-:|\n| unit | ok |\n| e2e | 3 failed |",
      "Results: unit, ok. e2e, 3 failed",
    ],
  ])("keeps the sense of %j", (reply, gist) => {
    expect(gistOf(reply)).toBe(gist);
  });

  test("of a long reply puts warnings before sentences that merely say not", () => {
    const filler = "- Moved one more helper so that it does not depend on the client at all.\n".repeat(12);
    const gist = gistOf(`Done.\n\n**Not done:**\n- The backfill\n- The key\n\n⚠️ It drops a table.\n\n${filler}`);
    expect(gist).toContain("Not done: The backfill; The key. ⚠️ It drops a table.");
  });
});

describe("the ending", () => {
  const asked = gemini.user("1", "Fix it");
  const write = (status) => gemini.says("2", "", { toolCalls: [{ id: "c", name: "write_file", args: {}, status }] });
  const forkSource = "<task-notification>\n<fork-source>\nThis session began as a fork</fork-source>";
  test.each([
    ["gemini", [asked, write("executing"), info("An update is available.")], "cut_off"],
    ["gemini", [asked, info("A potential loop was detected. The request has been halted.")], "failed"],
    ["gemini", [asked, write("awaiting_approval")], "waiting"],
    ["codex", [...codex.turn("Go").slice(0, -1), codex.event("turn_aborted", { reason: "budget_limited" })], "failed"],
    ["claude", [ASKED, claude.says("So."), claude.user(forkSource)], "finished"],
    ["claude", [ASKED, claude.says("So."), claude.user("/compact")], "finished"],
  ])("of %s's case %# is as it says", (vendor, lines, kind) => {
    const state = fold(vendor, lines);
    const { hint } = judgeActivity(state, { reported: null, cue: null, runningSubagents: 0, backgroundTasks: 0 });
    expect(digestFrom(vendor, lines, { hint }).ending?.kind).toBe(kind);
  });
});

test("what Codex puts before a side conversation is not a prompt", () => {
  const marked = { internal_chat_message_metadata_passthrough: { content_item_kinds: ["unknown"] } };
  const boundaries = [
    codex.sent("Side conversation boundary.\n\nEverything before this boundary is inherited history."),
    codex.item("message", { role: "user", content: [{ text: "Some later wording." }], ...marked }),
  ];
  expect(turnsOf("codex", [...boundaries, ...codex.turn("Aside", codex.says("So."))])).toEqual([["Aside", "So."]]);
});

test("a patch that was refused, or only mentioned, changes no file", () => {
  const patch = (file) => `*** Begin Patch\n*** Add File: ${file}\n+x\n*** End Patch`;
  const ran = (file, cmd, output) => [codex.calls(file, "exec_command", { cmd }), codex.output(file, output)];
  const applied = (file, output) => ran(file, `cd . && apply_patch <<'EOF'\n${patch(file)}\nEOF`, output);
  const lines = codex.turn(
    "Go",
    ...applied("a", "writing outside of the project; rejected by user approval settings"),
    ...applied("b", "Could not write b"),
    ...applied("c", "Success. Updated the following files:\nA denied.js"),
    ...ran("d", `cat > notes <<EOF\nUse apply_patch so:\n${patch("d")}\nEOF`, "Exit code: 0"),
  );
  expect(digestFrom("codex", lines).files).toEqual(["c"]);
});

test("Codex's running totals count where it gives nothing else", () => {
  const total = (input_tokens) => codex.event("token_count", { info: { total_token_usage: { input_tokens } } });
  expect(digestFrom("codex", codex.turn("Go", total(100), total(300), total(300))).usage.input_tokens).toBe(300);
});
