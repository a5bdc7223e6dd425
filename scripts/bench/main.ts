import { loadavg } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { Command, InvalidArgumentError, Option } from "commander";
import { messageOf } from "../../src/base/errors.ts";
import { requireLinux } from "../support/options.ts";
import { Arena } from "./arena.ts";
import { backlog, hugeBacklog, idleCpu, manyWatchers } from "./cost.ts";
import { growth } from "./growth.ts";
import { importing, usage } from "./history.ts";
import { hasOnlyLoopback, rerunIsolated } from "./isolate.ts";
import { listing } from "./listing.ts";
import { installPeers } from "./peers.ts";
import { Recorder } from "./recorder.ts";
import { markdown, type Row } from "./report.ts";
import { serverLoad, teamLoad } from "./server-load.ts";
import { hookTimes, killToEnd, lineLatency } from "./speed.ts";

const MEASURES = {
  kill: killToEnd,
  latency: lineLatency,
  idle: idleCpu,
  backlog,
  watchers: manyWatchers,
  hooks: hookTimes,
  huge: hugeBacklog,
  ls: listing,
  server: serverLoad,
  team: teamLoad,
  import: importing,
  usage,
  growth,
};
type MeasureName = keyof typeof MEASURES;
const NAMES = Object.keys(MEASURES) as MeasureName[];
const MEASURE_DEADLINE_MS = 600_000;

function measureNames(text: string): string[] {
  const names = text.split(",");
  if (names.every((name) => NAMES.includes(name as MeasureName))) return names;
  throw new InvalidArgumentError(`The measures are ${NAMES.join(", ")}.`);
}

const {
  only = NAMES,
  quick = false,
  isolated,
} = new Command("npm run bench --")
  .description(
    "Measures lastword beside its peers, in a network namespace with only loopback, and prints Markdown tables.",
  )
  .option("--only <measure,...>", NAMES.join(", "), measureNames)
  .option("--quick", "few samples and small files: shows that the benchmark works, not whether a target is met")
  .addOption(new Option("--isolated").hideHelp())
  .parse()
  .opts<{ only?: MeasureName[]; quick?: boolean; isolated?: boolean }>();

/** A missed target is a result, and only a measure that could not be taken is a failure. */
async function measure(): Promise<number> {
  if (!hasOnlyLoopback()) throw new Error("The benchmark runs only where loopback is the one network interface.");
  const notes = [`Load average at the start: ${loadavg()[0]?.toFixed(1)}.`];
  if (quick) notes.push("A quick run: the targets are set for a full one.");
  const recorder = new Recorder();
  const arena = new Arena(recorder, await recorder.listen(), quick);
  const stopped = new Promise<"stopped">((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => resolve("stopped"));
  });
  // What a failed measure leaves waiting fails too, once its processes are gone.
  process.on("unhandledRejection", () => {});
  const rows: Row[] = [];
  const failed: string[] = [];
  for (const name of only) {
    console.error(`Measuring ${name} (${process.uptime().toFixed(0)} s in)`);
    const overdue = sleep(MEASURE_DEADLINE_MS).then(() => new Error("it did not finish in time"));
    const outcome = await Promise.race([MEASURES[name](arena).catch((error: Error) => error), overdue, stopped]);
    await arena.clear();
    if (Array.isArray(outcome)) rows.push(...outcome);
    else failed.push(`Could not measure ${name}: ${messageOf(outcome)}`);
    if (outcome === "stopped") break;
  }
  console.log(markdown(rows, notes));
  for (const message of failed) console.error(message);
  return failed.length > 0 ? 1 : 0;
}

try {
  requireLinux("The benchmark");
  if (!isolated) installPeers();
  process.exit(isolated ? await measure() : rerunIsolated(["--isolated"]));
} catch (error) {
  console.error(messageOf(error));
  process.exit(1);
}
