import { activityOf } from "../sessions/inspect/activity.ts";
import type { Launch } from "../sessions/model/managed/record.ts";
import type { ManagedSession } from "../sessions/model/managed/session.ts";
import { linesOf } from "../transcript/scan.ts";
import { LAUNCH_PROFILES } from "../vendors/launch-profiles.ts";

/** A start hook comes a little before the input line takes keys. */
const AFTER_START_HOOK_MS = 300;
/** For an agent that gives no sign of being ready: at least this long, and longer while its screen is blank. */
const NO_SIGNAL_MS = 1500;
const BLANK_SCREEN_MS = 4000;
/** The sign that a conversation is loaded is undocumented, so it is not waited for longer than this. */
const LOADING_MS = 6000;

/** Why nothing may be typed into the agent now, if so. It completes "The message waits because ...". */
export function obstacleToTyping(session: ManagedSession): string | null {
  const { run, managed } = session;
  const { launch, inbox, launches } = managed;
  if (!launch || launch.astray) return "the agent is not in this conversation";
  if (isStarting(session, launch)) return "the agent has not finished starting, or is asking something in its pane";
  const typed = inbox[0]?.typed;
  const isTaken = typed?.launch === launches && typed.isHeard && run.cue?.kind === "prompted";
  if (isTaken) return "the agent has taken it and not recorded it yet";
  // Enter would answer a permission prompt, and one can come up at any moment of a turn.
  const { activity } = activityOf(session);
  if (activity === "waiting") return "the agent is waiting for an answer in its pane";
  if (activity !== "working") return null;
  // Work in the background may never end, and leaves the input line free.
  const turn = activityOf({ ...session, run: { ...run, holders: [], subagents: [], backgroundTasks: 0 } }).activity;
  return turn === "working" || turn === "waiting" ? "the agent is in the middle of a turn" : null;
}

/** The screen can hold typing back, but is never needed to allow it. */
export function isAtInputLine({ vendor, managed: { launch } }: ManagedSession, screen: string): boolean {
  const { dialog, signalsReady } = LAUNCH_PROFILES[vendor];
  const isBlank = !signalsReady && screen === "" && launch !== null && isWithin(BLANK_SCREEN_MS, launch.at);
  return !isBlank && !dialog.test(screen);
}

function isStarting({ vendor, transcriptPath }: ManagedSession, { at, firstHookAt, resumedFrom }: Launch): boolean {
  const { signalsReady, showsLoaded } = LAUNCH_PROFILES[vendor];
  if (!signalsReady) return isWithin(NO_SIGNAL_MS, at);
  if (firstHookAt === null || isWithin(AFTER_START_HOOK_MS, firstHookAt)) return true;
  if (!showsLoaded || resumedFrom === null || !isWithin(LOADING_MS, firstHookAt)) return false;
  return ![...linesOf(transcriptPath ?? "", resumedFrom)].some(showsLoaded);
}

/** A clock that has been set back is no reason to wait. */
function isWithin(ms: number, since: number): boolean {
  return Math.abs(Date.now() - since) < ms;
}
