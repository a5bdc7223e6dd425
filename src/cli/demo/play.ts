import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../../base/errors.ts";
import { runningBuiltin } from "../../client/builtin-address.ts";
import { Server } from "../../client/server.ts";
import { BUILTIN } from "../../config/settings.ts";
import { print } from "../terminal.ts";
import { Stage } from "./stage.ts";

interface ListedSession {
  session_id: string;
  title: string | null;
  status: string;
  end_reason: string | null;
  summary: string | null;
}

const indented = (text: string): string => text.trimEnd().replace(/^/gm, "   ");

/** Kills a stand-in agent under the real watcher and server. All that it prints is read back from them. */
export async function playDemo(): Promise<void> {
  const stage = new Stage();
  const server = new Server(BUILTIN);
  const id = randomUUID().replaceAll("-", "");
  const get = async (path: string): Promise<string> =>
    runningBuiltin() ? (await server.call({ method: "GET", path }, AbortSignal.timeout(10_000))).text : "[]";
  const listed = async (): Promise<ListedSession | undefined> =>
    (JSON.parse(await get("/api/sessions")) as ListedSession[]).find(({ session_id }) => session_id === id);
  const listedWith = (what: string, test: (session: ListedSession) => unknown): Promise<ListedSession> =>
    stage.until(what, async () => [await listed()].find((session) => session && test(session)));

  try {
    const transcript = join(stage.folder, "transcript.jsonl");
    const agent = stage.start(["demo-agent", transcript]);
    const watcher = stage.start([
      "watch",
      id,
      transcript,
      "--vendor",
      "claude",
      "--parent-pid",
      String(agent.child.pid),
    ]);
    print(`1. A stand-in agent (process ${agent.child.pid}) replays a recorded Claude Code session.`);
    print(`   lastword (process ${watcher.child.pid}) watches it, in a scratch home.`);
    await stage.until("the watcher to start", () => watcher.output);
    agent.child.stdin.write("go\n");
    const written = Number(await stage.until("the replay", () => agent.output));
    const live = await listedWith("the session to reach the server", ({ title }) => title);
    print(`\n2. The built-in server has started by itself, at ${runningBuiltin()?.url}.`);
    print(`   It lists "${live.title}" as ${live.status}.`);

    print("\n3. SIGKILL. The agent dies in the middle of a tool call, and no SessionEnd hook fires.");
    const killedAt = performance.now();
    agent.child.kill("SIGKILL");
    const ended = await listedWith("the end", ({ status }) => status === "ended");
    print(`\n4. ${Math.round(performance.now() - killedAt)} ms later the server has the end: ${ended.end_reason}.`);
    const received = await get(`/api/sessions/${id}/transcript`);
    if (received !== readFileSync(transcript, "utf8"))
      throw new Failure("The server's transcript differs from the agent's.");
    print(`   It holds all ${written} lines that the agent wrote, byte for byte.`);

    const { summary } = await listedWith("the summary", (session) => session.summary);
    print(`\n5. The summary, written with no model:\n\n${indented(summary ?? "")}`);
    await stage.until("the watcher to exit", () => watcher.child.exitCode !== null);
  } finally {
    server.close();
    await stage.clear(id);
  }
  print("\nNothing is left running. To have your own sessions watched, run `lastword install`.");
}
