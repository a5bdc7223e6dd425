import type { UsageRow } from "../../src/protocol/history.ts";
import { FIRST_RELEASE, installRelease } from "../../test/support/release.ts";
import type { Arena } from "./arena.ts";
import { writeHistory } from "./made-up-history.ts";
import { type Cost, median, sum, timed } from "./meters.ts";
import { CCUSAGE } from "./peers.ts";
import type { Row } from "./report.ts";
import { StoreUnderTest } from "./store.ts";

export const sized = (sessions: { bytes: number }[]): string =>
  `${sessions.length.toLocaleString("en")} sessions (${Math.round(sum(sessions.map(({ bytes }) => bytes)) / 1e6)} MB)`;

interface Trial {
  client: Cost;
  serverCpu: number;
  megabytes: number;
}

export async function importing(arena: Arena): Promise<Row[]> {
  const { home } = arena.sandbox();
  const sessions = writeHistory(home, 0, arena.isQuick ? 100 : 1000);
  const trial = async (tool: "lastword" | "kcap", release?: string): Promise<Trial> => {
    const serverBox = arena.sandbox();
    if (release) installRelease(serverBox, release);
    const store = await StoreUnderTest.start(arena.sandbox(), home, serverBox);
    const client = await store.importWith(tool);
    const outcome = { client, serverCpu: (await store.settled()).cpu, megabytes: store.megabytes };
    await store.requireSessions(sessions.length);
    await serverBox.killAll();
    return outcome;
  };
  const trials: Trial[][] = [];
  while (trials.length < (arena.isQuick ? 1 : 3))
    trials.push([await trial("lastword"), await trial("kcap"), await trial("lastword", FIRST_RELEASE)]);
  const medians = (figure: (trial: Trial) => number): [ours: number, kcap: number, released: number] =>
    [0, 1, 2].map((index) => median(trials.map((round) => figure(round[index] as Trial)))) as [number, number, number];
  const [cpu, wall] = [medians(({ client }) => client.cpu), medians(({ client }) => client.wall)];
  const server = medians(({ serverCpu }) => serverCpu);
  const what = `\`import\` of ${sized(sessions)}`;
  return [
    { measure: `${what}, own CPU`, unit: "s", ours: cpu[0], kcap: cpu[1], target: 0.5 },
    { measure: `${what}, wall time`, unit: "s", ours: wall[0], kcap: wall[1], target: 0.8 },
    {
      ...{ measure: "The server's CPU to store and index them", unit: "s", ours: server[0] },
      ...{ baseline: { name: FIRST_RELEASE.slice(0, 7), value: server[2] }, target: 1 },
    },
    {
      ...{
        measure: "`server.db`, with its log and reserve",
        unit: "MB",
        ours: medians(({ megabytes }) => megabytes)[0],
      },
      ...{ baseline: { name: "the transcripts", value: sum(sessions.map(({ bytes }) => bytes)) / 1e6 }, target: 0.6 },
    },
  ];
}

export async function usage(arena: Arena): Promise<Row[]> {
  const box = arena.sandbox();
  const sessions = writeHistory(box.home, 0, arena.isQuick ? 200 : 2000);
  const store = await StoreUnderTest.start(box, box.home);
  await store.importWith("lastword");
  await store.settled();
  const times = { ours: [] as number[], theirs: [] as number[] };
  const tokens = { ours: 0, theirs: 0 };
  for (let round = arena.isQuick ? 3 : 15; round > 0; round--) {
    const ours = async (): Promise<void> => {
      tokens.ours = sum((await box.json(["usage"])).map((row: UsageRow) => row.output_tokens));
    };
    const theirs = async (): Promise<void> => {
      const { stdout } = await box.spawn(CCUSAGE.binary, ["claude", "daily", "--json", "--offline"]).exited;
      tokens.theirs = JSON.parse(stdout).totals.outputTokens;
    };
    times.ours.push(await timed(ours));
    times.theirs.push(await timed(theirs));
  }
  if (tokens.ours !== tokens.theirs) throw new Error(`We count ${tokens.ours} tokens, and ccusage ${tokens.theirs}.`);
  const baseline = { name: `ccusage ${CCUSAGE.version}`, value: median(times.theirs) };
  return [
    { measure: `\`usage\` over ${sized(sessions)}`, unit: "ms", ours: median(times.ours), baseline, target: 0.5 },
  ];
}
