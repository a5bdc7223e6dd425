import { cpSync, mkdirSync, rmSync, watch, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Command } from "commander";
import { RAW_SUFFIX } from "../../src/sessions/store/spool.ts";
import { Postgres } from "../../test/support/postgres.ts";
import { ROOT, Sandbox } from "../../test/support/sandbox.ts";
import { until } from "../../test/support/until.ts";
import { installHooks } from "../support/agent.ts";
import { Balancer } from "../support/balancer.ts";
import { Dice } from "../support/dice.ts";
import { requireLinux, wholeNumber } from "../support/options.ts";
import { Faults } from "./faults.ts";
import { Journal } from "./journal.ts";
import { type Stage, Story } from "./story.ts";
import { Tap } from "./tap.ts";
import { CHECKS, judge, type Listed, type Violation } from "./verdict.ts";

const { sessions, seed, parallel, ...flags } = new Command("npm run chaos --")
  .description(
    "Kills and stops agents, hooks, containers, watchers and the server at random, then checks lastword's promises.",
  )
  .option("--sessions <n>", "how many conversations to play", wholeNumber(1), 20)
  .option(
    "--seed <s>",
    "fixes each conversation's story and the faults' dice, though not their timing",
    wholeNumber(0),
    1,
  )
  .option("--parallel <n>", "how many at once", wholeNumber(1), 8)
  .option("--postgres", "two servers on one PostgreSQL, behind a balancer, and the database crashes too")
  .parse()
  .opts<{ sessions: number; seed: number; parallel: number; postgres?: boolean }>();

/** Faults can come faster than two cores deliver, and then leave a backlog. */
const SETTLE_MS = 60_000 + sessions * 200;
const DEADLINE_MS = 3 * SETTLE_MS + (sessions / Math.min(parallel, 4)) * 30_000;

requireLinux("The chaos run");
const box = new Sandbox();
const postgres = flags.postgres ? new Postgres() : null;
const journal = new Journal(join(box.root, "journal.log"));

async function play(): Promise<Violation[]> {
  const faults = await Faults.withServers(box, journal, postgres && (await postgres.start()));
  const ports = faults.servers.map(({ port }) => port);
  const port = postgres ? (await Balancer.start(ports)).port : (ports[0] as number);
  const tap = new Tap(port);
  box.env.LASTWORD_URL = await tap.listen();
  const server = `http://127.0.0.1:${port}`;
  const hookCommand = await installHooks(box);
  const stage: Stage = {
    box,
    hookCommand,
    journal,
    signalWatchersOf: (id, signal) => faults.signalWatchersOf(id, signal),
    askServer: async (id) =>
      (await fetch(`${server}/api/sessions/${id}`, { signal: AbortSignal.timeout(2000) })).json(),
  };
  const stories = Array.from({ length: sessions }, (_, index) => new Story(stage, new Dice(`${seed} story ${index}`)));

  const shortcuts = countShortcuts();
  faults.begin(seed);
  const queue = stories.entries();
  const playInTurn = async (): Promise<void> => {
    for (const [index, story] of queue) {
      if (index > 0 && index % 50 === 0) console.error(`${index} of ${sessions} conversations begun`);
      await story.play();
    }
  };
  await Promise.all(Array.from({ length: parallel }, playInTurn));
  await faults.calmDown();
  if (shortcuts.size === 0 && sessions >= 10) throw new Error("No hook took the launcher's shortcut.");

  const violations = await settle(faults.servers.map(({ pid }) => pid));
  const isClosed = async (): Promise<boolean> => {
    const latest = await Promise.all(
      stories
        .filter((story) => story.isThrowaway)
        .slice(-50)
        .map(({ id }) => stage.askServer(id)),
    );
    return latest.every(
      ({ status, presumed, summary }) => status === undefined || (status === "ended" && (!presumed || summary)),
    );
  };
  await until(isClosed, "the last leases to run out", SETTLE_MS).catch(() => {});
  writeFileSync(join(box.root, "arrivals.json"), JSON.stringify(tap.arrivals, null, 1));
  const listing: Listed[] = await box.json(["ls", "--all"]);
  for (const story of stories) {
    const listed = listing.find(({ id }) => id === story.id);
    violations.push(...(await judge(story, server, tap.arrivals, listed)));
  }
  const runs = stories.flatMap((story) => story.runs).length;
  const lines = stories.flatMap((story) => [story.lines, ...story.subagents.values()].flat()).length;
  console.log(`Seed ${seed}: ${sessions} sessions, ${runs} runs, ${lines} lines, ${process.uptime().toFixed(0)} s\n`);
  return violations;
}

function countShortcuts(): Set<string> {
  const seen = new Set<string>();
  const spool = join(box.state, "spool");
  mkdirSync(spool, { recursive: true });
  watch(spool, { persistent: false }, (_event, name) => {
    if (!name?.endsWith(RAW_SUFFIX) || seen.has(name)) return;
    seen.add(name);
    journal.note("hook spooled with no Node", name);
  });
  return seen;
}

/** The last faults may have killed every process that knew of a debt. One `recover` stands for the user's next hook. */
async function settle(serverPids: number[]): Promise<Violation[]> {
  box.start(["recover", "--wait"]);
  const left = (): { pid: number; command: string }[] => box.processes().filter(({ pid }) => !serverPids.includes(pid));
  let emptyLooks = 0;
  const isQuiet = (): boolean => {
    // A process in the middle of exec is not seen, so one empty look is not enough.
    emptyLooks = left().length === 0 ? emptyLooks + 1 : 0;
    return emptyLooks >= 3;
  };
  await until(isQuiet, "lastword to finish", SETTLE_MS).catch(() => {});
  return left().map(({ pid, command }) => ["left", `${pid} ${command}`]);
}

function report(violations: Violation[]): void {
  console.log("| Event | Times |\n|---|---|");
  for (const [what, count] of [...journal.counts].sort()) console.log(`| ${what} | ${count} |`);
  console.log("\n| Check | Found |\n|---|---|");
  for (const [check, title] of Object.entries(CHECKS)) {
    console.log(`| ${title} | ${violations.filter(([kind]) => kind === check).length} |`);
  }
  for (const check of Object.keys(CHECKS)) {
    for (const [, detail] of violations.filter(([kind]) => kind === check).slice(0, 10))
      console.log(`${check}: ${detail}`);
  }
}

function keepEvidence(): void {
  const folder = join(ROOT, ".cache", "chaos", `seed-${seed}`);
  rmSync(folder, { recursive: true, force: true });
  cpSync(box.root, folder, { recursive: true, filter: (path) => path !== box.bin });
  console.log(`\nThe journal, logs, transcripts and both databases are in ${folder}`);
}

const interrupted = new Promise<never>((_, reject) => {
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => reject(new Error(`Got ${signal}.`)));
  process.on("unhandledRejection", reject);
  void sleep(DEADLINE_MS).then(() => reject(new Error("The run did not finish in time.")));
});

let hasPassed = false;
try {
  const violations = await Promise.race([play(), interrupted]);
  report(violations);
  hasPassed = violations.length === 0;
} catch (error) {
  console.error(error);
}
// Stories that are still playing must start nothing more.
box.spawn = () => {
  throw new Error("The run is over.");
};
try {
  if (hasPassed) console.log("\nEvery promise held.");
  else keepEvidence();
} finally {
  await box.dispose();
  await postgres?.dispose();
}
process.exit(hasPassed ? 0 : 1);
