import type { SessionDetail } from "../../src/protocol/views.ts";
import type { Story } from "./story.ts";
import type { Arrival } from "./tap.ts";

export const CHECKS = {
  lines: "Lines lost, repeated, changed or out of order",
  late: "Ends that came before their run's lines",
  ends: "Ends lost, repeated or with the wrong reason",
  live: "Live sessions ended",
  presumed: "Presumed ends left standing on a live session, or without a summary",
  order: "Starts that came before the last run's end",
  owed: "Sessions that `ls` shows as open or undelivered, or with wrong counts",
  hooks: "Hooks that failed",
  left: "Processes left",
};

export type Violation = [check: keyof typeof CHECKS, detail: string];

/** A row of `lastword ls --json`. */
export interface Listed {
  id: string;
  state: string;
  undelivered: boolean;
  lines_sent: number;
  gaps: number;
}

/** Compares what a conversation's agents did with what the server and lastword say of it. */
export async function judge(story: Story, server: string, arrivals: Arrival[], listed?: Listed): Promise<Violation[]> {
  const get = (path: string): Promise<Response> =>
    fetch(`${server}/api/sessions/${story.id}${path}`, { signal: AbortSignal.timeout(30_000) });
  const answer = await get("");
  // A container can come and go within one outage.
  if (!answer.ok) return story.isThrowaway ? [] : [["ends", `${story.id}: the server has never heard of it`]];
  const session = (await answer.json()) as SessionDetail;
  const own = arrivals.filter(({ sessionId }) => sessionId === story.id);
  const found = [
    ...(story.isThrowaway
      ? judgeThrowaway(story, session, own)
      : [...judgeRecord(story, session), ...judgeArrivals(story, own), ...judgeListing(story, listed)]),
    ...story.leftPresumed.map((run): Violation => ["presumed", `run ${run} was not opened again`]),
    ...story.failedHooks.map((detail): Violation => ["hooks", detail]),
  ];
  for (const [agentId, expected] of [["", story.lines] as const, ...story.subagents]) {
    const transcript = await get(`/transcript?agentId=${agentId}`);
    const received = transcript.ok ? (await transcript.text()).split("\n").filter(Boolean) : [];
    const differs = (_: string, index: number): boolean => received[index] !== expected[index];
    // The lines that went down with their container have no copy left, but those before them must be right.
    const first = (story.isThrowaway || received.length > expected.length ? received : expected).findIndex(differs);
    if (first < 0) continue;
    const counts = `${received.length} of ${expected.length} lines`;
    found.push([
      "lines",
      `${agentId || "main stream"} has ${counts}; line ${first} is ${received[first]?.slice(0, 120)}`,
    ]);
  }
  return found.map(([check, detail]) => [check, `${story.id}: ${detail}`]);
}

/** Its end is the agent's own if that got through before the container went, and otherwise presumed. */
function* judgeThrowaway({ runs: [run] }: Story, session: SessionDetail, arrivals: Arrival[]): Generator<Violation> {
  const { status, end_reason, presumed, summary, runs, lines } = session;
  const end = arrivals.find(({ kind }) => kind === "end");
  if (status !== "ended" || runs.length !== 1) yield ["ends", `it is ${status}, with ${runs.length} runs`];
  else if (!presumed && end_reason !== run?.reason) yield ["ends", `it ended as ${end_reason}, not ${run?.reason}`];
  if (presumed && !summary && lines > 0) yield ["presumed", "it has no summary"];
  if (end && run && end.arrivedAt < run.liveUntil) yield ["live", `it ended ${run.liveUntil - end.arrivedAt} ms early`];
  if (end && run && end.linesBefore < run.lines) yield ["late", `it ended at ${end.linesBefore} of ${run.lines} lines`];
}

function* judgeRecord({ runs }: Story, session: SessionDetail): Generator<Violation> {
  const [expected, recorded] = [
    runs.map((run) => run.reason).join(),
    session.runs
      .map((run, index) => (run.presumed && runs[index]?.mayBePresumed ? "parent_exited" : (run.end_reason ?? "none")))
      .join(),
  ];
  if (recorded !== expected) yield ["ends", `the server has the ends [${recorded}], not [${expected}]`];
  else if (session.status !== "ended") yield ["ends", "it is still active on the server"];
  for (const { agent_id, stopped } of session.subagents) if (!stopped) yield ["ends", `${agent_id} never stopped`];
}

/** Delivery is at least once, so only the first arrival of each start and end counts. */
function* judgeArrivals({ runs }: Story, arrivals: Arrival[]): Generator<Violation> {
  const firsts = arrivals.filter(
    (arrival) => arrivals.find(({ kind, stamp }) => kind === arrival.kind && stamp === arrival.stamp) === arrival,
  );
  const ends = firsts.filter(({ kind }) => kind === "end");
  if (ends.length !== runs.length) yield ["ends", `${ends.length} different ends came for ${runs.length} runs`];
  if (firsts.some(({ kind }, index) => kind !== (index % 2 === 0 ? "start" : "end"))) {
    yield ["order", `they came as ${firsts.map(({ kind }) => kind).join()}`];
  }
  for (const [index, { arrivedAt, linesBefore }] of ends.entries()) {
    const run = runs[index];
    if (run && arrivedAt < run.liveUntil)
      yield ["live", `run ${index + 1} ended ${run.liveUntil - arrivedAt} ms early`];
    if (run && linesBefore < run.lines)
      yield ["late", `run ${index + 1} ended at ${linesBefore} of ${run.lines} lines`];
  }
}

function* judgeListing({ lines, subagents, tears }: Story, listed?: Listed): Generator<Violation> {
  const withSubagents = lines.length + [...subagents.values()].flat().length;
  const isRight =
    listed?.state === "ended" &&
    !listed.undelivered &&
    listed.gaps === tears &&
    [lines.length, withSubagents].includes(listed.lines_sent);
  if (isRight) return;
  const { state, undelivered, lines_sent, gaps } = listed ?? {};
  yield [
    "owed",
    `${JSON.stringify({ state, undelivered, lines_sent, gaps })} for ${lines.length} lines and ${tears} torn`,
  ];
}
