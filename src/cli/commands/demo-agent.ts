import { appendFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Main } from "../catalog.ts";
// Claude Code 2.1.358, driven by a scripted model and killed in a tool call. Its system prompts are left out.
import recording from "../demo/recording.jsonl";
import { print } from "../terminal.ts";

const LINE_EVERY_MS = 50;

/** The demo's stand-in. Given the word on stdin, it replays a recording, says how many lines that was, and waits to be killed. */
export const main: Main = async ([transcript = ""]) => {
  process.stdin.on("end", () => process.exit());
  await new Promise((resolve) => process.stdin.on("data", resolve));
  const lines = recording.split("\n").filter(Boolean);
  for (const line of lines) {
    await sleep(LINE_EVERY_MS);
    appendFileSync(transcript, `${line}\n`);
  }
  print(String(lines.length));
};
