// A watcher's offer tells the launcher that it may spool one agent's hooks as they are, and start no Node.
// Each watcher has a folder of them, named by the agents' PIDs. hooks/install/shortcut.ts reads them, in sh.

import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Database } from "../../base/database.ts";
import { namesIn } from "../../base/files.ts";
import { homePath } from "../../base/home.ts";
import type { Identity } from "../../process/identity.ts";
import { toAgentId } from "../../protocol/ids.ts";
import { registrationOf } from "./ownership.ts";

export const OFFERS = "offers";
/** Ends the name of an offer, so that a launcher passes over those of another format. */
export const OFFER_SUFFIX = ".v1";

/** Begins the name of a hook that a launcher is writing, in the same folder. */
export const DRAFT_PREFIX = "draft.";

export interface Offer {
  vendor: string;
  id: string;
  watcher: number;
  /** As /proc gives it, where there is one. */
  watcherStart: string | null;
  /** The agent's names for the hooks that it covers. */
  events: readonly string[];
  agent: Identity;
  transcriptPath: string;
}

export const offerFolderName = (id: string, watcher: number): string => `${id}.${watcher}`;

function offerText({ vendor, id, watcher, watcherStart, events, agent, transcriptPath }: Offer): string {
  const words = [vendor, id, toAgentId(id), watcher, watcherStart ?? "-", ...events];
  return `${words.join(" ")}\n${transcriptPath}\n${JSON.stringify({ id, agent, transcriptPath })}\n`;
}

/** A launcher that finds an offer missing or half written starts Node, so none of this needs to be atomic. */
export function replaceOffers(folder: string, offers: Offer[]): void {
  for (const name of namesIn(folder)) if (name.endsWith(OFFER_SUFFIX)) rmSync(join(folder, name), { force: true });
  for (const offer of offers)
    writeFileSync(join(folder, offer.agent.pid + OFFER_SUFFIX), offerText(offer), { mode: 0o600 });
}

/** What killed watchers have left. */
export function dropStaleOffers(db: Database): void {
  for (const name of namesIn(homePath(OFFERS))) {
    const [id = ""] = name.split(".");
    const isCurrent = name === offerFolderName(id, registrationOf(db, id)?.process.pid ?? 0);
    if (!isCurrent) rmSync(homePath(OFFERS, name), { recursive: true, force: true });
  }
}
