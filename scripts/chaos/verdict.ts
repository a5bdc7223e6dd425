import type { SessionDetail } from "../../src/protocol/views.ts";
import type { Story } from "./story.ts";
import type { Arrival } from "./tap.ts";

export const CHECKS = {
  lines: "Lines lost, repeated, changed or out of order",
  late: "Ends that came before their run's lines",
  ends: "Ends lost, repeated or with the wrong reason",
  live: "Live sessions ended",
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
  if (!answer.ok) return [["ends", `${story.id}: the server has never heard of it`]];
  const found = [
    ...judgeRecord(story, (await answer.json()) as SessionDetail),
    ...judgeArrivals(
      story,
      arrivals.filter(({ sessionId }) => sessionId === story.id),
    ),
    ...judgeListing(story, listed),
    ...story.failedHooks.map((detail): Violation => ["hooks", detail]),
  ];
  for (const [agentId, expected] of [["", story.lines] as const, ...story.subagents]) {
    const received = (await (await get(`/transcript?agentId=${agentId}`)).text()).split("\n").filter(Boolean);
    const differs = (_: string, index: number): boolean => received[index] !== expected[index];
    const first = (received.length > expected.length ? received : expected).findIndex(differs);
    if (first < 0) continue;
    const counts = `${received.length} of ${expected.length} lines`;
    found.push([
      "lines",
      `${agentId || "main stream"} has ${counts}; line ${first} is ${received[first]?.slice(0, 120)}`,
    ]);
  }
  return found.map(([check, detail]) => [check, `${story.id}: ${detail}`]);
}

function* judgeRecord({ runs }: Story, session: SessionDetail): Generator<Violation> {
  const [expected, recorded] = [
    runs.map((run) => run.reason).join(),
    session.runs.map((run) => run.end_reason ?? "none").join(),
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
