import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type HubConnection, HubConnectionBuilder, LogLevel } from "@microsoft/signalr";
import type { SessionView } from "../../src/protocol/views.ts";
import { HUB_PATH } from "../../src/protocol/wire.ts";
import { wireId } from "../support/agent.ts";
import { startServer } from "../support/serve.ts";
import type { Arena } from "./arena.ts";
import { lineAt } from "./lines.ts";
import { peakRss, percentile, sum, timed } from "./meters.ts";
import type { Row } from "./report.ts";

const SESSIONS = 200;
const PACED_LINES_A_SECOND = 5;
const BATCH_LINES = 10;

interface Client {
  id: string;
  hub: HubConnection;
  sent: number;
}

/** The clients are SignalR connections of this process: 200 real watchers would leave the server no CPU to measure. */
export async function serverLoad(arena: Arena): Promise<Row[]> {
  const phaseMs = arena.isQuick ? 2000 : 10_000;
  const box = arena.sandbox();
  const { pid, port } = await startServer(box, 0, box.state);
  const url = `http://127.0.0.1:${port}`;
  const clients: Client[] = [];
  while (clients.length < SESSIONS) clients.push(await connect(url));

  const pool = Array.from({ length: 100 }, (_, number) => lineAt(number));
  const waits: number[] = [];
  await streamFor(phaseMs, clients, async (client) => {
    await sleep((Math.random() * 2000) / PACED_LINES_A_SECOND);
    waits.push(await timed(() => send(client, pool, 1)));
  });
  const sent = (): number => sum(clients.map((client) => client.sent));
  const paced = sent();
  const flatOutMs = await timed(() => streamFor(phaseMs, clients, (client) => send(client, pool, BATCH_LINES)));

  const stored = (await (await fetch(`${url}/api/sessions`)).json()) as SessionView[];
  const lost = sent() - sum(stored.map(({ lines }) => lines));
  const rss = peakRss(pid);
  await Promise.all(clients.map(({ hub }) => hub.stop()));
  if (lost !== 0) throw new Error(`The server lost ${lost} of ${sent()} lines.`);
  const row = (what: string, ours: number, unit: string): Row => ({
    measure: `Server, ${SESSIONS} sessions: ${what}`,
    ours,
    unit,
  });
  return [
    row(
      `line sent to line stored, p99, at about ${PACED_LINES_A_SECOND} lines a second each`,
      percentile(waits, 99),
      "ms",
    ),
    row(`flat out, in batches of ${BATCH_LINES}`, ((sent() - paced) * 1000) / flatOutMs, "lines/s"),
    row("peak RSS", rss, "MiB"),
    row(`lines lost, of ${sent().toLocaleString("en")}`, lost, ""),
  ];
}

async function connect(url: string): Promise<Client> {
  const id = wireId(randomUUID());
  const hub = new HubConnectionBuilder()
    .withUrl(url + HUB_PATH)
    .configureLogging(LogLevel.None)
    .build();
  await hub.start();
  await hub.invoke("WatcherConnect", id, null);
  return { id, hub, sent: 0 };
}

async function streamFor(ms: number, clients: Client[], step: (client: Client) => Promise<void>): Promise<void> {
  const deadline = performance.now() + ms;
  const stream = async (client: Client): Promise<void> => {
    while (performance.now() < deadline) await step(client);
  };
  await Promise.all(clients.map(stream));
}

async function send(client: Client, pool: string[], count: number): Promise<void> {
  const numbers = Array.from({ length: count }, () => client.sent++);
  await client.hub.invoke("SendTranscriptBatch2", {
    session_id: client.id,
    agent_id: null,
    lines: numbers.map((number) => pool[number % pool.length]),
    line_numbers: numbers,
    repository: null,
    vendor: "claude",
  });
}
