// A raw spool file is what the launcher writes: a line from the offer, a line with the transcript's size, and the payload.

import type { Database } from "../base/database.ts";
import { attempt } from "../base/errors.ts";
import { parseJson } from "../base/json.ts";
import { whyUnrecorded } from "../config/exclusion.ts";
import { loadSettings, salvageSettings } from "../config/settings-file.ts";
import { findTerminal } from "../process/find-terminal.ts";
import { isElsewhere, isSameProcess } from "../process/identity.ts";
import { currentRealm } from "../process/probe.ts";
import type { Hook } from "../sessions/model/hook.ts";
import type { Offer } from "../sessions/store/offers.ts";
import { getSession } from "../sessions/store/sessions.ts";
import { VENDORS } from "../vendors/index.ts";
import { tidy } from "./describe.ts";

/** After this, whether the agent has a terminal says nothing of when the hook fired. */
const FRESH_MS = 1000;

/** Takes from the record what the agent's earlier hooks found out. Null if the hook is to be ignored. */
export function fromRawFile(db: Database, text: string, at: number): Hook | null {
  const [, head = "", size = "", payload = ""] = /^(.*)\n *(\d+)\n([\s\S]*)$/.exec(text) ?? [];
  const offer = parseJson(head) as Pick<Offer, "id" | "agent" | "transcriptPath"> | undefined;
  if (!offer) throw new Error("it is cut short");
  const session = getSession(db, offer.id);
  const report = session && VENDORS[session.vendor].readHook(parseJson(payload));
  if (!report) return null;
  const { server, holders, leaseSeconds, exec, isPrivate } = session.run;
  const sessionLock = holders.find(({ process }) => isSameProcess(process, offer.agent))?.sessionLock ?? null;
  const mayLook = !sessionLock && Date.now() - at < FRESH_MS && !isElsewhere(offer.agent, currentRealm());
  const terminal = mayLook ? findTerminal(offer.agent.pid) : undefined;
  const tidied = tidy(report);
  const settings = attempt(loadSettings, null);
  return {
    vendor: session.vendor,
    report: tidied,
    at,
    agent: { process: offer.agent, sessionLock, terminal, headless: session.oneShot, wasGone: false },
    server: settings && server,
    unrecorded: whyUnrecorded(settings ?? salvageSettings(), tidied.cwd),
    launch: null,
    terms: { leaseSeconds, exec, isPrivate: isPrivate || settings?.visibility === "private" || undefined },
    spooledSize: tidied.transcriptPath === offer.transcriptPath ? Number(size) : undefined,
  };
}
