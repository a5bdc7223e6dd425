import { setTimeout as sleep } from "node:timers/promises";
import type { Database } from "../base/database.ts";
import type { Log } from "../base/log.ts";
import { transcriptSize } from "../sessions/inspect/evidence.ts";
import type { Message } from "../sessions/model/managed/record.ts";
import type { ManagedSession } from "../sessions/model/managed/session.ts";
import { managedByKey } from "../sessions/store/sessions.ts";
import { LAUNCH_PROFILES } from "../vendors/launch-profiles.ts";
import type { Context } from "./context.ts";
import { discoverConversation } from "./discovery.ts";
import { confirmArrival, isCommand, markArrived, mayHaveArrivedUnseen, promptsSince } from "./inbox.ts";
import { LaunchPane } from "./pane.ts";
import { isAtInputLine, obstacleToTyping } from "./readiness.ts";
import { report } from "./records.ts";

/** Agents take an Enter that follows a paste at once for a part of it. */
const BEFORE_ENTER_MS = 200;
const AFTER_COMMAND_MS = 1000;
const SCREEN_LOOK_MS = 1000;
const PATIENCE_MS = 2500;
/** The text may be sitting in the input line, so Enter is tried again before the text is. */
const EXTRA_ENTERS = 2;
/** For a slash command that is seen to be still there. */
const MAX_COMMAND_ENTERS = 10;
const MAX_PASTES = 5;

/** How often the oldest message has been pasted into this launch. */
function pastesOf({ managed: { inbox, launches } }: ManagedSession): number {
  const typed = inbox[0]?.typed;
  return typed?.launch === launches ? typed.pastes : 0;
}

export function isStuck(session: ManagedSession): boolean {
  return pastesOf(session) >= MAX_PASTES;
}

/** Delivers the inbox, one message at a time. Typing is only an attempt: a message is done when the transcript has it. */
export class MessageTyper {
  private readonly db: Database;
  private readonly log: Log;
  private notBefore = 0;
  private lastLook = "";
  /** The paste that is being waited on, and how often Enter has been tried again since. */
  private awaited = { paste: "", enters: 0 };

  constructor(db: Database, log: Log) {
    this.db = db;
    this.log = log;
  }

  /** Returns the message that needs typing now, if any. */
  due(session: ManagedSession): Message | null {
    const [message] = session.managed.inbox;
    if (!message) return null;
    const look = `${session.rev} ${transcriptSize(session.transcriptPath)}`;
    const hasArrived = look !== this.lastLook && confirmArrival(this.db, session);
    this.lastLook = look;
    if (hasArrived) return null;

    const pastes = pastesOf(session);
    const paste = pastes > 0 ? `${message.id} ${session.managed.launches} ${pastes}` : "";
    const isHeldBack = obstacleToTyping(session) !== null;
    // Patience runs only while the agent is idle, and starts afresh in a new supervisor.
    if (paste !== this.awaited.paste || (isHeldBack && pastes > 0)) this.pause(PATIENCE_MS * pastes);
    if (paste !== this.awaited.paste) this.awaited = { paste, enters: 0 };
    return !isHeldBack && performance.now() >= this.notBefore ? message : null;
  }

  async type(context: Context, session: ManagedSession, message: Message): Promise<void> {
    const pane = new LaunchPane(context.tmux, session.managed);
    const pastes = pastesOf(session);
    this.pause(SCREEN_LOOK_MS);
    if (pastes > 0 && discoverConversation(context, session)) return;
    const screen = await pane.screen();
    const { showsUnsent, sideFocus } = LAUNCH_PROFILES[session.vendor];
    if (pastes > 0 && isCommand(message) && showsUnsent) {
      const isWaiting = showsUnsent(screen, message.text) && this.awaited.enters++ < MAX_COMMAND_ENTERS;
      this.pause(PATIENCE_MS);
      return isWaiting ? pane.pressEnter() : this.finishCommand(session, message);
    }
    if (!isAtInputLine(session, screen)) return;
    if (sideFocus?.screen.test(screen)) return pane.press(sideFocus.key);
    if (pastes === 0) return this.paste(pane, session, message);

    this.pause(PATIENCE_MS * pastes);
    if (isCommand(message) || this.awaited.enters++ < EXTRA_ENTERS) return this.submit(pane, session, message);
    // A prompt that nobody else can have typed is this one, rewritten or recorded in a format that we cannot read.
    const wasPrompted = message.typed?.isHeard || promptsSince(session, message).length > 0;
    if (wasPrompted && session.managed.clients.length === 0) return markArrived(this.db, session, message);
    if (mayHaveArrivedUnseen(this.db, session, message)) {
      this.log("A message was typed once, and cannot be confirmed because the agent's conversation was not found.");
      return markArrived(this.db, session, message);
    }
    if (isStuck(session)) return this.pause(Number.POSITIVE_INFINITY);
    this.log("A message has not reached the transcript, and is typed again.");
    await pane.withdrawUnread();
    return this.paste(pane, session, message);
  }

  private async paste(pane: LaunchPane, session: ManagedSession, message: Message): Promise<void> {
    if (!this.commitPaste(session, message)) return this.pause(0);
    const suffix = isCommand(message) ? (LAUNCH_PROFILES[session.vendor].commandSuffix ?? "") : "";
    await pane.paste(message.text + suffix);
    await sleep(BEFORE_ENTER_MS);
    if (isAtInputLine(session, await pane.screen())) await this.submit(pane, session, message);
  }

  private async submit(pane: LaunchPane, session: ManagedSession, message: Message): Promise<void> {
    await pane.pressEnter();
    if (isCommand(message) && !LAUNCH_PROFILES[session.vendor].showsUnsent) this.finishCommand(session, message);
  }

  private finishCommand(session: ManagedSession, message: Message): void {
    markArrived(this.db, session, message);
    this.awaited = { paste: "", enters: 0 };
    this.pause(AFTER_COMMAND_MS);
  }

  /** Commits a paste before it is made, unless the record has changed or the message has turned up meanwhile. */
  private commitPaste(seen: ManagedSession, message: Message): boolean {
    const { id: conversation, transcriptPath: path, managed } = seen;
    return this.db.transaction(() => {
      if (managedByKey(this.db, managed.key)?.rev !== seen.rev || confirmArrival(this.db, seen)) return false;
      const place = message.typed ?? { conversation, path, offset: transcriptSize(path) };
      const typed = { ...place, launch: managed.launches, pastes: pastesOf(seen) + 1, isHeard: false };
      report(this.db, seen, { type: "typed", messageId: message.id, typed });
      return true;
    });
  }

  private pause(ms: number): void {
    this.notBefore = performance.now() + ms;
  }
}
