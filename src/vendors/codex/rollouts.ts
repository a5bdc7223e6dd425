import { join, resolve } from "node:path";
import { namesIn } from "../../base/files.ts";
import { parseJson } from "../../base/json.ts";
import { fields, text } from "../../base/loose.ts";
import { toAgentId, toWireId } from "../../protocol/ids.ts";
import { excerpt } from "../disk.ts";
import { userHome } from "../environment.ts";
import type { Conversation } from "../vendor.ts";

export function configFolder(env: NodeJS.ProcessEnv): string {
  return resolve(env.CODEX_HOME || join(userHome(env), ".codex"));
}

/** The config folder that a conversation belongs to. Its transcript's path knows better than our own environment. */
export function homeOf({ transcriptPath }: Conversation, env: NodeJS.ProcessEnv): string {
  const home = /^(.+)[\\/](sessions([\\/]\d+){3}|archived_sessions)[\\/][^\\/]+$/.exec(transcriptPath ?? "")?.[1];
  return home ?? configFolder(env);
}

export function locateTranscript(conversation: Conversation, env: NodeJS.ProcessEnv): string | null {
  return findRollout(homeOf(conversation, env), conversation.id);
}

/** Rollouts are filed by year, month and day until the user archives them. */
export function findRollout(home: string, id: string): string | null {
  const ending = `-${toAgentId(id)}.jsonl`;
  return search(join(home, "sessions"), ending, 3) ?? search(join(home, "archived_sessions"), ending, 0);
}

function search(folder: string, ending: string, depth: number): string | null {
  for (const name of namesIn(folder).sort().reverse()) {
    if (name.endsWith(ending)) return join(folder, name);
    const found = depth > 0 && search(join(folder, name), ending, depth - 1);
    if (found) return found;
  }
  return null;
}

/** Titles are appended to an index, so the last one for an id is current. */
export function externalTitle(conversation: Conversation): string | null {
  const spelling = toAgentId(conversation.id);
  const entry = excerpt(join(homeOf(conversation, process.env), "session_index.jsonl"), "end")
    .split("\n")
    .filter((line) => line.includes(spelling))
    .map((line) => fields(parseJson(line)))
    .findLast(({ id }) => toWireId(text(id)) === conversation.id);
  return text(entry?.thread_name).trim() || null;
}
