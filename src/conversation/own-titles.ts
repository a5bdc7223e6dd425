// Which of the titles in a transcript are its own.

import { toWireId } from "../protocol/ids.ts";
import type { Fact, Reading } from "../vendors/format.ts";
import { markOf } from "./mark.ts";
import { seenAs, shortId } from "./repeats.ts";
import { type Conversation, keep } from "./state.ts";
import { mayReplace, type Title, titleFrom } from "./title.ts";

const MAX_DOUBTFUL = 8;

export function takeTitle(
  state: Conversation,
  sessionId: string,
  { text, byUser, of }: Extract<Fact, { kind: "title" }>,
): void {
  const title = titleFrom(text, byUser ? "user" : "agent");
  if (!title) return;
  if (!of || toWireId(of) === sessionId || shortId(of) === state.ownId || seenAs(state, of)) adopt(state, title);
  else keep(state.doubtfulTitles, { title, of: shortId(of) }, MAX_DOUBTFUL);
}

/** A title can come before the first record that shows whose it is. */
export function settleTitles(state: Conversation, { id = "", sessionId }: Reading): void {
  if (sessionId) state.ownId = shortId(sessionId);
  if (state.doubtfulTitles.length === 0) return;
  const own = state.doubtfulTitles.filter(({ of }) => of === state.ownId || of === shortId(id));
  for (const { title } of own) adopt(state, title);
  state.doubtfulTitles = state.doubtfulTitles.filter((each) => !own.includes(each));
}

function adopt(state: Conversation, title: Title): void {
  const isUndone = title.source === "agent" && markOf(title.text) === state.undoneTitle;
  if (!isUndone && mayReplace(title, state.givenTitle)) state.givenTitle = title;
}
