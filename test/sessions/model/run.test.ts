import { expect, test } from "vitest";
import { oweAgain } from "../../../src/sessions/model/resend.ts";
import { closeRun, cross, drainTo, newSession, openSubagent, settle } from "../../../src/sessions/model/run.ts";

const subagent = (id: string) => ({ id, type: "Explore", transcriptPath: `/${id}`, stop: null });

function announced() {
  const opening = { at: 1, server: "s", source: "startup", realm: { host: "", boot: "", namespace: "" }, holder: null };
  const step = { session: newSession("claude", { id: "a", cwd: "/", transcriptPath: "/t" }, opening), owed: [] };
  cross(step);
  return step;
}

test("only the 1,001st open subagent displaces one, which is cut short and not stopped", () => {
  const step = announced();
  for (let index = 0; index <= 1000; index++) openSubagent(step, subagent(`s${index}`));
  expect(step.session.run.subagents).toHaveLength(1000);
  expect(step.owed.filter(({ kind }) => kind === "subagent_stop")).toMatchObject([
    { subagent: { id: "s0" }, post: false, isCutShort: true },
  ]);
});

test("a run is owed again with its own times, and only with a summary that is its own", () => {
  const step = announced();
  openSubagent(step, subagent("s"));
  closeRun(step, { at: 9, cause: "server", reason: "deleted" });
  settle(step, drainTo(70, false));
  const owedWith = (changes: object) => {
    const again = { session: { ...step.session, summary: "Asked: x", ...changes }, owed: [] };
    oweAgain(again);
    return again.owed;
  };
  expect(owedWith({ summaryRun: 1 })).toMatchObject([
    { kind: "start", startedAt: 1 },
    { kind: "subagent_start" },
    { kind: "subagent_stop", post: true },
    { kind: "end", end: { endedAt: 9 }, drain: { until: 70 }, post: true, hasSummary: true },
    { kind: "summary", content: "Asked: x", endedAt: 9 },
  ]);
  expect(owedWith({ summaryRun: 0 }).at(-1)).toMatchObject({ kind: "end", hasSummary: false });
  expect(owedWith({ excluded: true })).toEqual([]);
});
