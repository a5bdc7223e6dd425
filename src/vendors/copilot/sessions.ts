import { dirname, join, resolve } from "node:path";
import { isFile, namesIn } from "../../base/files.ts";
import { parseJson } from "../../base/json.ts";
import { text } from "../../base/loose.ts";
import { environmentOf, START_PRECISION_MS, startTimeOf } from "../../process/details.ts";
import type { Ancestor } from "../../process/table.ts";
import { toAgentId, toWireId } from "../../protocol/ids.ts";
import { type Marks, nearestAgentProcess } from "../ancestry.ts";
import { excerpt, modifiedAt, newest } from "../disk.ts";
import { userHome } from "../environment.ts";
import { familyOf } from "../running.ts";
import type { AgentProcess, Conversation, HookReport } from "../vendor.ts";

export const MARKS: Marks = { name: /^copilot$/, npmPackage: "@github/copilot" };
export const EVENTS_FILE = "events.jsonl";

export function configFolder(env: NodeJS.ProcessEnv): string {
  return resolve(env.COPILOT_HOME || join(userHome(env), ".copilot"));
}

export const sessionsFolder = (env: NodeJS.ProcessEnv): string => join(configFolder(env), "session-state");

export function usualPath(id: string, env: NodeJS.ProcessEnv): string {
  return join(sessionsFolder(env), toAgentId(id), EVENTS_FILE);
}

export function locateTranscript({ id }: Pick<Conversation, "id">, env: NodeJS.ProcessEnv): string | null {
  return isFile(usualPath(id, env)) ? usualPath(id, env) : null;
}

/** The nearer process is the native one, which outlives a killed shim. */
export function findAgent(_: HookReport, ancestors: Iterable<Ancestor>): AgentProcess | null {
  return nearestAgentProcess(ancestors, MARKS, "-p", "--prompt");
}

/** A session's folder has a lock named after its process. One that is older than the process is a killed agent's. */
export function findConversation(pid: number, env: NodeJS.ProcessEnv): Conversation | null {
  for (const member of familyOf(pid)) {
    const folder = sessionsFolder(environmentOf(member.pid, env));
    const locks = namesIn(folder).map((name) => join(folder, name, `inuse.${member.pid}.lock`));
    const lock = newest(locks.filter((path) => modifiedAt(path) >= startTimeOf(member) - START_PRECISION_MS));
    const transcriptPath = lock && join(dirname(lock), EVENTS_FILE);
    const id = transcriptPath && toWireId(workspaceValue(transcriptPath, "id"));
    if (id) return { id, transcriptPath, cwd: workspaceValue(transcriptPath, "cwd") };
  }
  return null;
}

/** Until it has a better name, a session is named after its first prompt, which the transcript has too. */
export function externalTitle({ transcriptPath }: Conversation): string | null {
  return (transcriptPath && workspaceValue(transcriptPath, "name")) || null;
}

/** From the flat YAML file beside a transcript. A value of several lines reads as empty. */
function workspaceValue(transcriptPath: string, key: string): string {
  const yaml = excerpt(join(dirname(transcriptPath), "workspace.yaml"), "start");
  const value = new RegExp(`^${key}: +(?![|>])(.*?)\\s*\\n(?![ \\t])`, "m").exec(`${yaml}\n`)?.[1] ?? "";
  return value.startsWith('"')
    ? text(parseJson(value))
    : value.replace(/^'(.*)'$/, (_, inner) => inner.replaceAll("''", "'"));
}
