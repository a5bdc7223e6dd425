// Turns begin, end and are undone.

import type { Fact } from "../vendors/format.ts";
import { maskedExcerpt } from "./excerpt.ts";
import { markOf } from "./mark.ts";
import { markOfPrompt, seenAs, shortId } from "./repeats.ts";
import type { Conversation, NamedCall, Position, Turn, TurnEnding, TurnStart } from "./state.ts";

const FIRST_WITH_TEXT = 3;
const LATEST_WITH_TEXT = 27;
/** As far back as a rewind can be followed. */
const MAX_TURNS = 300;
const MAX_ASKED_CHARS = 4000;
const MAX_PROMPT_CHARS = 400;

export function beginTurn(
  state: Conversation,
  prompt: string,
  at: Position,
  start: TurnStart,
  form?: Turn["form"],
): void {
  const { turns } = state;
  const isRequestMade = turns.some((turn) => turn.form !== "command" && turn.text?.prompt);
  const text = { prompt: maskedExcerpt(prompt, isRequestMade ? MAX_PROMPT_CHARS : MAX_ASKED_CHARS), said: "" };
  turns.push({ ...start, serial: ++state.serial, at, mark: markOfPrompt(prompt), form, ending: null, text });
  const aged = turns.length - 1 - LATEST_WITH_TEXT;
  if (aged >= FIRST_WITH_TEXT) (turns[aged] as Turn).text = undefined;
  if (turns.length > MAX_TURNS) state.turnsLeftOut += turns.splice(FIRST_WITH_TEXT, 1).length;
  state.command = null;
  state.beforeReply = null;
}

/** Ends the latest turn, unless it has ended. Its calls will get no result now. */
export function endTurn(state: Conversation, ending: TurnEnding, cause?: string): void {
  const turn = state.turns.at(-1);
  if (turn?.ending === null) {
    turn.ending = ending;
    if (turn.text && ending !== "finished" && ending !== "continued")
      Object.assign(turn.text, { cause, call: openCall(state) ?? undefined });
  }
  if (ending === "continued") return;
  state.calls = [];
  state.unwrittenCall = null;
}

/** The model goes on with a turn that had ended. If it was woken, as by a notification, what it had said was an answer. */
export function reopenTurn(turn: Turn, wasWoken: boolean): void {
  const { text, ending } = turn;
  if (text && ending === "finished" && wasWoken)
    turn.text = { ...text, saidFirst: text.saidFirst || text.said, said: "" };
  else if (text && ending !== null) turn.text = { ...text, cause: undefined, call: undefined };
  turn.ending = null;
}

/** The call that the agent is in. Calls are asked about and run in order, and a poll stands for what it waits on. */
export function openCall({ calls, unwrittenCall, tasks }: Conversation): NamedCall | null {
  const call = calls.find(({ isRunning }) => isRunning) ?? unwrittenCall ?? calls[0];
  const named = tasks.findLast(({ id }) => id === call?.polls)?.call ?? call;
  return named ? { name: named.name, input: named.input } : null;
}

/** The first turn that a rewind undoes. */
export function rewoundTurn(state: Conversation, to: Extract<Fact, { kind: "rewind" }>["to"]): Turn | undefined {
  const { turns } = state;
  if ("turnsBack" in to) return to.turnsBack > 0 ? (turns.at(-to.turnsBack) ?? turns[0]) : undefined;
  if ("ordinal" in to) return turns.find(({ ordinal = -1 }) => ordinal >= to.ordinal);
  const named = turns.findLast(({ id }) => id === shortId(to.id));
  if (named) return named;
  const within = seenAs(state, to.id)?.turn;
  return within === undefined ? undefined : turns.find(({ serial }) => serial > within);
}

/** The first turn that a prompt leaves behind by following an earlier record. */
export function abandonedTurn({ turns, compactedTo }: Conversation, { base }: TurnStart): Turn | undefined {
  if (base === undefined) return undefined;
  return turns.find(({ serial, form }) => serial > Math.max(base, compactedTo) && form !== "mid_turn");
}

/** Takes a turn and all later ones out, with what they changed. Their tokens stay spent. */
export function undoFrom(state: Conversation, first: Turn): void {
  const undone = state.turns.splice(state.turns.indexOf(first));
  state.todo = undone.find(({ text }) => text?.todoBefore)?.text?.todoBefore ?? state.todo;
  state.files = state.files.filter(([, turn]) => turn < first.serial);
  for (const task of state.tasks) if (task.turn >= first.serial) task.state = "undone";
  // An agent names a conversation after its first prompt.
  if (state.turns.length === 0 && state.givenTitle?.source === "agent") {
    state.undoneTitle = markOf(state.givenTitle.text);
    state.givenTitle = null;
  }
  Object.assign(state, { calls: [], unwrittenCall: null, beforeReply: null, phase: "closed", latest: "nothing" });
}
