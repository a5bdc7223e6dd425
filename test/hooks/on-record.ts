import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import type { SessionDetail } from "../../src/protocol/views.ts";
import type { Sandbox } from "../support/sandbox.ts";
import { until } from "../support/until.ts";

async function fromServer(box: Sandbox, path: string) {
  const { url, token } = JSON.parse(readFileSync(join(box.state, "server.json"), "utf8"));
  const response = await fetch(`${url}/api/sessions${path}`, { headers: { authorization: `Bearer ${token}` } });
  if (!response.ok) throw new Error(`${path} answered ${response.status}`);
  return response.text();
}

/** Every session on the sandbox's built-in server, oldest first. */
export async function recorded(box: Sandbox): Promise<SessionDetail[]> {
  const ids = JSON.parse(await fromServer(box, "")).map((session) => session.session_id);
  const details = await Promise.all(ids.map(async (id) => JSON.parse(await fromServer(box, `/${id}`))));
  return details.sort((a, b) => a.runs[0].started_at.localeCompare(b.runs[0].started_at));
}

/** Waits until nothing of lastword's runs but the server, which means that all is delivered, and returns the sessions. */
export async function settled(box: Sandbox) {
  const isOurs = ({ command }) => /lastword(\.cjs|-hook)/.test(command) && !command.includes(" serve ");
  await until(async () => {
    const isQuiet = !box.processes().some(isOurs);
    return isQuiet && (await recorded(box)).every(({ status }) => status === "ended") && !box.processes().some(isOurs);
  }, "every session to end, and lastword's processes with them");
  return recorded(box);
}

export const endsOf = ({ runs }: SessionDetail) => runs.map((run) => run.end_reason);

/** The server has each line of the file once, in order. Masking may have changed text, so records are compared by shape. */
export async function expectWhole(box: Sandbox, id: string, path: string, agentId?: string) {
  const shapes = (text: string) =>
    text
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line))
      .map((record) => [Object.keys(record), record.type, record.uuid, record.timestamp].join());
  const sent = await fromServer(box, `/${id}/transcript${agentId ? `?agentId=${agentId}` : ""}`);
  expect(shapes(sent)).toEqual(shapes(readFileSync(path, "utf8")));
}
