import { setTimeout as sleep } from "node:timers/promises";
import type { Database } from "../config/database.ts";
import type { Log } from "../redaction/log.ts";
import { activityOf } from "../sessions/activity.ts";
import { transcriptSize } from "../sessions/evidence.ts";
import type { ManagedSession, Message } from "../sessions/managed/record.ts";
import { managedByKey } from "../sessions/managed/store.ts";
import { LAUNCHERS } from "../vendors/launchers.ts";
import { discoverConversation } from "./conversation.ts";
import { confirmArrival, isCommand, markArrived, promptsSince } from "./inbox.ts";
import { LaunchPane } from "./pane.ts";
import { report } from "./records.ts";
import type { Tmux } from "./tmux.ts";

/** A start hook comes a little before the input line takes keys. */
const AFTER_GREETING_MS = 300;
/** For an agent that gives no sign of being ready: at least this long, and longer while its screen is blank. */
const UNGREETED_MS = 1500;
const BLANK_SCREEN_MS = 4000;
/** Agents take an Enter that follows a paste at once for a part of it. */
const BEFORE_ENTER_MS = 200;
const AFTER_COMMAND_MS = 1000;
const DIALOG_LOOK_MS = 1000;
const PATIENCE_MS = 2500;
/** The text may be sitting in the input line, so Enter is tried again before the text is. */
const EXTRA_ENTERS = 2;
export const MAX_PASTES = 5;

/** Why nothing may be typed into the agent now, if so. It completes "The message waits because ...". */
export function obstacleToTyping(session: ManagedSession): string | null {
  const { run, managed } = session;
  const { launch, inbox, launches } = managed;
  const typed = inbox[0]?.typed?.launch === launches ? inbox[0].typed : null;
  if (!launch || launch.astray) return "the agent is not in this conversation";
  const readyAt = LAUNCHERS[session.vendor].greets
    ? (launch.firstHookAt ?? Number.POSITIVE_INFINITY) + AFTER_GREETING_MS
    : launch.at + UNGREETED_MS;
  if (readyAt === Number.POSITIVE_INFINITY || isAhead(readyAt))
    return "the agent has not finished starting, or is asking something";
  if (typed && run.cue?.kind === "prompted" && run.cue.at >= typed.at)
    return "the agent has taken it and not recorded it yet";
  const { activity } = activityOf(session);
  // Enter would answer a permission prompt, and one can come up at any moment of a turn.
  if (activity === "waiting") return "the agent is waiting for an answer in its pane";
  const turn = activityOf({ ...session, run: { ...run, holders: [], subagents: [], backgroundTasks: 0 } }).activity;
  if (activity === "working" && (turn === "working" || turn === "waiting"))
    return "the agent is in the middle of a turn";
  return null;
}

/** A time far ahead means that the clock has been set back, which is no reason to wait. */
function isAhead(time: number): boolean {
  return time > Date.now() && time < Date.now() + BLANK_SCREEN_MS;
}

/** Delivers the inbox, one message at a time. Typing is only an attempt: a message is done when the transcript has it. */
export class Typist {
  private readonly db: Database;
  private readonly log: Log;
  private notBefore = 0;
  private lookedAt = "";
  /** The paste that is being waited on. */
  private watched = { paste: "", enters: 0 };

  constructor(db: Database, log: Log) {
    this.db = db;
    this.log = log;
  }

  /** Returns what is to be typed now, if anything. */
  due(session: ManagedSession): Message | null {
    const { inbox, launches } = session.managed;
    const [message] = inbox;
    if (!message) return null;
    const look = `${message.id} ${session.rev} ${transcriptSize(session.transcriptPath)}`;
    const hasArrived = look !== this.lookedAt && confirmArrival(this.db, session);
    this.lookedAt = look;
    if (hasArrived) this.notBefore = 0;
    if (hasArrived) return null;
    const isTyped = message.typed?.launch === launches;
    if (!isTyped && this.watched.paste !== "") this.watch("", 0);
    // Patience runs only while the agent is idle, and starts afresh in a new supervisor.
    if (isTyped && this.watched.paste !== pasteName(message)) this.watch(pasteName(message), PATIENCE_MS);
    if (obstacleToTyping(session) === null) return performance.now() >= this.notBefore ? message : null;
    if (isTyped) this.pause(PATIENCE_MS);
    return null;
  }

  async type(tmux: Tmux, session: ManagedSession, message: Message): Promise<void> {
    const pane = new LaunchPane(tmux, session.managed);
    const pastes = message.typed?.launch === session.managed.launches ? message.typed.pastes : 0;
    this.pause(DIALOG_LOOK_MS);
    if (pastes > 0 && discoverConversation(this.db, session)) return;
    if (!(await this.isAtInputLine(pane, session))) return;
    if (pastes > 0 && (isCommand(message) || this.watched.enters < EXTRA_ENTERS)) {
      this.watched.enters++;
    } else if (pastes > 0 && session.managed.clients.length === 0 && promptsSince(session, message).length > 0) {
      // Nobody else could have typed that prompt: the agent has rewritten the text, as it does an image's path.
      return markArrived(this.db, session, message);
    } else {
      if (pastes >= MAX_PASTES) return this.pause(PATIENCE_MS * MAX_PASTES);
      if (pastes > 0) await pane.withdrawUnread();
      if (!this.claim(session, message, pastes + 1)) return;
      await pane.paste(message.text);
      await sleep(BEFORE_ENTER_MS);
      if (!(await this.isAtInputLine(pane, session))) return;
    }
    await pane.pressEnter();
    this.pause(PATIENCE_MS * Math.max(1, pastes));
    if (!isCommand(message)) return;
    markArrived(this.db, session, message);
    this.watch("", AFTER_COMMAND_MS);
  }

  /** Commits the paste before it is made, unless the record has changed or the message has turned up meanwhile. */
  private claim(seen: ManagedSession, message: Message, pastes: number): boolean {
    return this.db.transaction(() => {
      if (managedByKey(this.db, seen.managed.key)?.rev !== seen.rev) {
        this.notBefore = 0;
        return false;
      }
      if (confirmArrival(this.db, seen)) return false;
      const place = message.typed ?? {
        conversation: seen.id,
        path: seen.transcriptPath,
        offset: transcriptSize(seen.transcriptPath),
      };
      const typed = { ...place, launch: seen.managed.launches, pastes, at: Date.now() };
      report(this.db, seen, { type: "typed", messageId: message.id, typed });
      this.watch(pasteName({ ...message, typed }), PATIENCE_MS);
      if (pastes > 1) this.log(`A message has not reached the transcript, and is typed again (try ${pastes}).`);
      return true;
    });
  }

  private async isAtInputLine(pane: LaunchPane, { vendor, managed }: ManagedSession): Promise<boolean> {
    const { dialog, greets } = LAUNCHERS[vendor];
    const screen = await pane.screen();
    const isStarting = !greets && screen === "" && isAhead((managed.launch?.at ?? 0) + BLANK_SCREEN_MS);
    return !isStarting && !dialog.test(screen);
  }

  private watch(paste: string, ms: number): void {
    this.watched = { paste, enters: 0 };
    this.pause(ms);
  }

  private pause(ms: number): void {
    this.notBefore = performance.now() + ms;
  }
}

function pasteName({ id, typed }: Message): string {
  return `${id} ${typed?.launch} ${typed?.pastes}`;
}
