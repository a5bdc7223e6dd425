// Small transcripts that are easy to misread, each with its right values in expected.json.
import { readFileSync } from "node:fs";
import { judgeActivity } from "../../src/conversation/activity.ts";
import { digestOf } from "../../src/conversation/digest.ts";
import { titleOf } from "../../src/conversation/reader.ts";
import { summaryOf } from "../../src/conversation/summary.ts";
import { isWorthRecording } from "../../src/conversation/threshold.ts";
import { toAgentId } from "../../src/protocol/ids.ts";
import { mask } from "../../src/redaction/mask.ts";
import { at, ID, test } from "../server/support.ts";
import { fixture } from "../support/sandbox.ts";
import { ENDED, fold, linesIn } from "./support.ts";

const CASES = Object.entries<{ vendor; expect }>(JSON.parse(readFileSync(fixture("cases", "expected.json"), "utf8")));
const NO_SIGNS = { reported: null, cue: null, runningSubagents: 0, backgroundTasks: 0 };

test.for(CASES)("%s", async ([name, { vendor, expect: wanted }], { api, expect }) => {
  const lines = linesIn("cases", `${name}.jsonl`).map((line) =>
    line.replaceAll("00000000-0000-4000-8000-000000000000", toAgentId(ID)),
  );
  const state = fold(vendor, lines, ID);
  const digest = digestOf({ main: state, subagents: [] }, ENDED);
  await api.hook(`session-start/${vendor}`, { cwd: ENDED.cwd, started_at: at(0) });
  await api.send(lines.map(mask), 0, { vendor });
  await api.hook(`session-end/${vendor}`, { ended_at: at(1) });
  const { items } = await api.json(`/api/sessions/${ID}/conversation`);
  const texts = {
    summary: summaryOf(digest),
    conversation: items.map(({ text }) => text).join("\n"),
    wire: await api.transcript(),
  };
  const checks = {
    title_starts: (start) => expect(titleOf(state)?.text.slice(0, start.length)).toBe(start),
    asked_starts: (start) => expect(digest.asked?.slice(0, start.length)).toBe(start),
    activity: (allowed) => expect(allowed).toContain(judgeActivity(state, NO_SIGNS).activity),
    ending: (kind) => expect(digest.ending?.kind).toBe(kind),
    prompts: (prompts) =>
      expect(items.filter(({ kind, undone }) => kind === "prompt" && !undone).map(({ text }) => text)).toEqual(prompts),
    unrecognised: (count) => expect(items.filter(({ kind }) => kind === "unrecognised")).toHaveLength(count),
    search_finds: async (queries) => {
      for (const query of queries)
        expect(await api.json(`/api/sessions?q=${encodeURIComponent(query)}`), query).toHaveLength(1);
    },
  };
  for (const [where, text] of Object.entries(texts)) {
    checks[`${where}_has`] = (parts) => expect(parts.filter((part) => !text.includes(part))).toEqual([]);
    checks[`${where}_lacks`] = (parts) => expect(parts.filter((part) => text.includes(part))).toEqual([]);
  }

  expect(isWorthRecording(state)).toBe(true);
  for (const [check, value] of Object.entries(wanted)) await checks[check](value);
  expect(await api.session()).toMatchObject({ digest, title: titleOf(state)?.text });
  expect(await (await api.fetch(`/api/sessions/${ID}/summary`)).text()).toBe(texts.summary);
});
