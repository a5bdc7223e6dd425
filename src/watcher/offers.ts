import { existsSync, type FSWatcher, rmSync, watch } from "node:fs";
import { join } from "node:path";
import type { Database } from "../base/database.ts";
import { attempt } from "../base/errors.ts";
import { ensureFolder } from "../base/home.ts";
import { PLATFORM } from "../base/platform.ts";
import { isElsewhere } from "../process/identity.ts";
import { currentRealm, ownIdentity } from "../process/probe.ts";
import type { Session } from "../sessions/model/record.ts";
import {
  DRAFT_PREFIX,
  dropStaleOffers,
  OFFERS,
  type Offer,
  offerFolderName,
  replaceOffers,
} from "../sessions/store/offers.ts";
import { spooledFiles } from "../sessions/store/spool.ts";
import { VENDORS } from "../vendors/index.ts";

/** None for a managed session, whose supervisor must know of a prompt before the agent goes on with it. */
function offersFor({ id, vendor, transcriptPath, run, managed, excluded, loneSubagent }: Session): Offer[] {
  const { shortcut } = VENDORS[vendor].hookSetup;
  if (!shortcut || !transcriptPath || transcriptPath.includes("\n")) return [];
  if (run.end || managed || excluded || loneSubagent) return [];
  const { pid, start } = ownIdentity();
  const common = { vendor, id, transcriptPath, events: shortcut.events };
  return run.holders
    .filter(({ process }) => !isElsewhere(process, currentRealm()))
    .map(({ process }) => ({
      ...common,
      agent: process,
      watcher: pid,
      watcherStart: PLATFORM === "linux" ? start : null,
    }));
}

/** Keeps this watcher's offers true. Failing to make one only means that hooks start Node. */
export class Offers {
  private open: { folder: string; watcher: FSWatcher } | null = null;
  private made = "[]";

  constructor(
    private readonly db: Database,
    /** A launcher writes its file in the offer's folder and moves it to the spool, so no other watcher is woken. */
    private readonly onSpooled: () => void,
  ) {}

  follow(session: Session): void {
    const offers = offersFor(session);
    if (JSON.stringify(offers) === this.made) return;
    const make = (): boolean => {
      this.open ??= this.openFolder(session.id);
      replaceOffers(this.open.folder, offers);
      return true;
    };
    if (offers.length > 0 && attempt(make, false)) this.made = JSON.stringify(offers);
    else this.withdraw();
  }

  /** A launcher looks for its offer again once it has spooled a hook, so whatever this watcher does not find then is seen to. */
  withdraw(): void {
    const { open } = this;
    [this.open, this.made] = [null, "[]"];
    if (!open) return;
    open.watcher.close();
    attempt(() => rmSync(open.folder, { recursive: true, force: true, maxRetries: 2, retryDelay: 1 }), undefined);
    if (attempt(() => spooledFiles().length > 0, true)) this.onSpooled();
  }

  private openFolder(id: string): { folder: string; watcher: FSWatcher } {
    dropStaleOffers(this.db);
    ensureFolder("spool");
    const folder = ensureFolder(OFFERS, offerFolderName(id, process.pid));
    const onEvent = (_event: string, name: string | null): void => {
      if (name === null || (name.startsWith(DRAFT_PREFIX) && !existsSync(join(folder, name)))) this.onSpooled();
    };
    return { folder, watcher: watch(folder, { persistent: false }, onEvent).on("error", () => this.withdraw()) };
  }
}
