// The one hook that makes its agent wait: the end hook of an agent whose exit will take the watcher with it.

import { setTimeout as sleep } from "node:timers/promises";
import type { Database } from "../base/database.ts";
import { EXEC_VARIABLE } from "../config/terms.ts";
import { isCi, isContainer } from "../process/container.ts";
import { touchPresence } from "../process/presence.ts";
import { currentRealm, lineage } from "../process/probe.ts";
import type { Ancestor } from "../process/table.ts";
import { watcherOf } from "../sessions/inspect/ownership.ts";
import { isOnRecord } from "../sessions/inspect/receipt.ts";
import type { Hook } from "../sessions/model/hook.ts";
import { getSession } from "../sessions/store/sessions.ts";

/** From the start of the hook's process. Codex allows the least: 3 s, whatever `install` asks for. */
const WAIT_MS = 2600;
const LOOK_EVERY_MS = 20;
/** The agent goes on, in another conversation. */
const STAYS = ["clear", "resume"];
const STAYS_UP = /^(tmux|screen|SCREEN|sshd|systemd|init|sleep|tail|pause|supervisord|s6-svscan|runsvdir)\b/;
const SHELL = /^(ba|da|a|z|k|fi|c|tc)?sh$/;

export function isLastHook({ report, agent }: Pick<Hook, "report" | "agent">, env: NodeJS.ProcessEnv): boolean {
  if (report.kind !== "end" || STAYS.includes(report.reason) || agent?.sessionLock || env[EXEC_VARIABLE]) return false;
  // Nothing tells a job's last step from its others.
  if (isCi(env)) return true;
  return isContainer(currentRealm()) && isMainProcess([...lineage(agent?.process.pid ?? process.ppid)]);
}

/** Whether the container's first process is the agent, or only waits for it. `docker exec` starts outside that line. */
export function isMainProcess(line: Pick<Ancestor, "pid" | "name" | "commandLine">[]): boolean {
  const outlivesAgent = ({ name, commandLine }: Pick<Ancestor, "name" | "commandLine">): boolean =>
    STAYS_UP.test(name) || (SHELL.test(name) && commandLine.slice(1).every((word) => /^(-[il]+|--\w+)$/.test(word)));
  return line.at(-1)?.pid === 1 && !line.slice(1).some(outlivesAgent);
}

/** Gemini fires its end hook three times, and they share the one wait. */
export async function waitUntilOnRecord(db: Database, id: string): Promise<void> {
  const end = getSession(db, id)?.run.end;
  if (!end) return;
  const leftMs = WAIT_MS - Math.max(process.uptime() * 1000, Date.now() - end.endedAt);
  const watcher = watcherOf(db, id);
  if (watcher) touchPresence(watcher);
  for (const deadline = performance.now() + leftMs; performance.now() < deadline && !isOnRecord(db, id); ) {
    await sleep(LOOK_EVERY_MS);
  }
}
