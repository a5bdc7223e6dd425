// How far each long transcript has been read, so that no process reads it from the top again. Safe to delete.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../../base/errors.ts";
import { writeAtomically } from "../../base/files.ts";
import { ensureFolder, homePath } from "../../base/home.ts";
import { fields } from "../../base/loose.ts";
import { readJsonIfAny } from "../../base/text.ts";
import { type Conversation, READER_VERSION } from "../../conversation/state.ts";
import type { Checkpoint } from "../../transcript/tailer.ts";

const FOLDER = ["cache", "readings"];

export interface SavedReading {
  checkpoint: Checkpoint;
  state: Conversation;
}

// Each version has its own files, because watchers outlive an upgrade.
const fileOf = (agentId: string): string => `${agentId}@${READER_VERSION}.json`;

export function savedReading(sessionId: string, agentId: string): SavedReading | null {
  const saved = fields(attempt(() => readJsonIfAny(homePath(...FOLDER, sessionId, fileOf(agentId))), undefined));
  return saved.checkpoint && saved.state ? (saved as unknown as SavedReading) : null;
}

/** If it cannot be written, the next reader only has more to do. */
export function saveReading(sessionId: string, agentId: string, reading: SavedReading): void {
  attempt(
    () => writeAtomically(join(ensureFolder(...FOLDER, sessionId), fileOf(agentId)), JSON.stringify(reading)),
    undefined,
  );
}

export function forgetReadings(sessionId: string): void {
  rmSync(homePath(...FOLDER, sessionId), { recursive: true, force: true });
}
