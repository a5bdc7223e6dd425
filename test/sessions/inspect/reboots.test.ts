import { expect, test } from "vitest";
import { deathCauseOf, interruptionOf } from "../../../src/sessions/inspect/reboots.ts";
import { closeRun, newSession } from "../../../src/sessions/model/run.ts";

const MINUTE = 60_000;
const END = 1000 * MINUTE;
const realm = (boot: string) => ({ host: "h", boot, namespace: "n" });
const SIGNAL = { cause: "hook", reason: "other" };
const KILL = { cause: "agent_gone", reason: "parent_exited" };
const HANGUP = { ...SIGNAL, diedOf: "terminal_closed" };

// Times are minutes after the end: `seen` is the boot's last sign of life, and `back` the next boot.
test.for([
  ["a power cut", { ...KILL, cause: "reboot" }, { back: 900 }, "certain", "reboot"],
  ["a restart", SIGNAL, { signalled: true }, "certain", "reboot"],
  ["a shutdown for the night, or a logout", SIGNAL, { signalled: true, back: 900 }, "likely", null],
  ["a shutdown that closed the terminal", HANGUP, { signalled: true }, "certain", "terminal_closed"],
  ["a signal just before", SIGNAL, {}, "likely", null],
  ["a terminal that the user closed", HANGUP, {}, "possible", "terminal_closed"],
  ["a kill long before, of the boot's last session", KILL, { back: 900 }, "possible", null],
  ["a kill long before other work", KILL, { seen: 60, back: 61 }, null, null],
  ["a kill for lack of memory", { ...KILL, diedOf: "out_of_memory" }, {}, null, "out_of_memory"],
  ["a quit", { cause: "hook", reason: "prompt_input_exit" }, { signalled: true }, null, null],
])("%s", ([, ending, { signalled = false, seen = 0, back = 1 }, interruption, cause]) => {
  const opening = { at: 0, server: "s", source: "startup", realm: realm("old"), holder: null };
  const session = newSession("claude", { id: "a", cwd: "/", transcriptPath: null }, opening);
  closeRun({ session, owed: [] }, { ...ending, at: END });
  if (signalled) session.run.watcherTerminatedAt = END;
  // As a released lastword stored it.
  if (ending.cause === "reboot") session.run.end.diedOf = undefined;
  const lastSeen = new Map([["old", END + seen * MINUTE]]);
  const found = interruptionOf(session, { realm: realm("new"), lastSeen, bootedAt: END + back * MINUTE, now: END * 9 });
  expect([found, deathCauseOf(session, found)]).toEqual([interruption, cause]);
});
