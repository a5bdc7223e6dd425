import { type Identity, isSameProcess } from "../../../process/identity.ts";
import type { VendorName } from "../../../vendors/names.ts";
import { endedByLastword } from "../end.ts";
import type { Session, Step } from "../record.ts";
import { newSession } from "../run.ts";
import { beginStopping, cancelSleep, delist, park } from "./moves.ts";
import { type Caller, type ManagedSetup, type Message, newManaged, type Sleep } from "./record.ts";
import { isManaged, type ManagedStep } from "./session.ts";

/** What a command wants. It has checked, in the same transaction, that there is a slot and no reason to refuse. */
export type Intent = { at: number } & (
  | { type: "run"; vendor: VendorName; name: string | null; setup: ManagedSetup }
  /** An ended observed session is to be launched by us from now on. */
  | { type: "adopt"; setup: ManagedSetup; keepsName: boolean }
  | { type: "restart"; caller: Caller }
  /** `shelve` is a stop that keeps even a one-shot listed, while the server's copy is being deleted. */
  | { type: "stop" | "shelve" | "remove" }
  | { type: "send"; message: Message; caller: Caller }
  | { type: "attach"; client: Identity; caller: Caller }
  | { type: "detach"; client: Identity }
  | { type: "hold"; held: boolean }
  | { type: "sleep"; sleep: Sleep }
);

const END_DETAILS = { starting: "restarted", parked: "parked", removed: "removed" } as const;

export function sessionFromIntent(intent: Intent): Session | null {
  if (intent.type !== "run") return null;
  const { vendor, name, setup, at } = intent;
  const conversation = { id: setup.key, cwd: setup.folder, transcriptPath: null };
  const session = newSession(vendor, conversation, { at, source: "startup", holder: null, ...setup.caller });
  return { ...session, state: "starting", name, managed: newManaged(setup) };
}

export function takeIntent({ session, owed }: Step, intent: Intent): void {
  if (!session.listed) return;
  if (isManaged(session)) take({ session, owed }, intent);
  else if (session.state !== "ended") return;
  else if (intent.type === "remove") session.listed = false;
  else if (intent.type === "adopt") {
    Object.assign(session, { state: "starting", oneShot: false, managed: newManaged(intent.setup) });
    if (!intent.keepsName) session.name = null;
  }
}

function take(step: ManagedStep, intent: Intent): void {
  const { managed, state } = step.session;
  const { at } = intent;
  if (managed.stopping?.next === "removed") return;
  switch (intent.type) {
    case "restart":
      Object.assign(managed, { caller: intent.caller, queued: false, vanished: 0 });
      if (managed.launch || state === "stopping") headFor(step, "starting", at);
      else start(step);
      break;
    case "shelve":
    case "stop":
      if (intent.type === "shelve") managed.ephemeral = false;
      if (!headFor(step, "parked", at)) park(step);
      managed.draft = false;
      break;
    case "remove":
      if (!headFor(step, "removed", at)) delist(step);
      break;
    case "send":
      managed.inbox.push(intent.message);
      wake(step, intent.caller, "a message came");
      break;
    case "attach":
      managed.clients.push(intent.client);
      wake(step, intent.caller, "a client attached");
      break;
    case "detach": {
      const staying = managed.clients.filter((client) => !isSameProcess(client, intent.client));
      if (staying.length === managed.clients.length) break;
      Object.assign(managed, { clients: staying, deserted: staying.length === 0, activeAt: at });
      break;
    }
    case "hold":
      if (managed.held !== intent.held) Object.assign(managed, { held: intent.held, activeAt: at });
      if (intent.held) cancelSleep(step, "it was put on hold");
      break;
    case "sleep":
      if (state !== "running") break;
      managed.stirredBy = null;
      beginStopping(step, { next: "hibernated", ending: endedByLastword("hibernated", at), sleep: intent.sleep });
      break;
  }
}

/** The latest command wins. Returns false if the session is down already. */
function headFor(step: ManagedStep, next: keyof typeof END_DETAILS, at: number): boolean {
  const { state, managed } = step.session;
  if (state !== "starting" && state !== "running" && state !== "stopping") return false;
  // An agent that went by itself has given the run its end already.
  const earlier = managed.stopping?.ending;
  const ending = earlier && earlier.cause !== "lastword" ? earlier : endedByLastword(END_DETAILS[next], at);
  beginStopping(step, { ...managed.stopping, ending, next });
  return true;
}

function wake(step: ManagedStep, caller: Caller, cause: string): void {
  const { managed, state } = step.session;
  Object.assign(managed, { caller, deserted: false });
  cancelSleep(step, cause);
  if (state !== "hibernated") return;
  Object.assign(managed, { queued: true, vanished: 0, stirredBy: cause });
  start(step);
}

function start({ session }: ManagedStep): void {
  session.state = "starting";
  Object.assign(session.managed, { draft: false, crash: null });
}
