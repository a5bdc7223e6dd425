// The digest in words. This is the summary that needs no model.

import type { Digest, Ending } from "../protocol/views.ts";
import { callInWords } from "./digest.ts";
import { oneLine, shortened } from "./excerpt.ts";

const MAX_CHARS = { short: { asked: 400, prompt: 160 }, long: { asked: 4000, prompt: 400 } };
const MAX_NAMED = 20;

export function summaryOf(digest: Digest, length: keyof typeof MAX_CHARS = "short"): string {
  const limits = MAX_CHARS[length];
  const { asked, turns, ending } = digest;
  const lines = turns.flatMap(({ number, prompt, outcome }, index) => {
    const said = `${number}. ${shortened(oneLine(prompt), limits.prompt) || NO_PROMPT} → ${outcome.replaceAll("\n", " · ")}`;
    return [leftOutBefore(turns, index), said];
  });
  return [
    `Asked: ${shortened(oneLine(asked ?? NO_PROMPT), limits.asked)}`,
    digest.forked_from && `Forked from session ${digest.forked_from}.`,
    ...lines,
    ...factsOf(digest).map(([label, items]) => `${label}: ${items}`),
    ending && endingInWords(ending, digest.is_presumed),
    digest.is_presumed && "The end is presumed: its watcher went silent, and the agent may have gone on.",
  ]
    .filter(Boolean)
    .join("\n");
}

export const NO_PROMPT = "(no prompt was recorded)";

export function leftOutBefore(turns: Digest["turns"], index: number): string | null {
  const count = (turns[index]?.number ?? 0) - (turns[index - 1]?.number ?? 0) - 1;
  return count > 0 ? `(${count} ${count === 1 ? "turn" : "turns"} left out)` : null;
}

/** What it changed and what is left, as labelled lists of one line each. None is empty. */
export function factsOf(digest: Digest): [label: string, items: string][] {
  const { files, has_more_files, commits, git, todo } = digest;
  const facts: [string, string][] = [
    ["Files changed", some(files, ", ", files.length, has_more_files)],
    [
      "Committed",
      some(
        commits.map(({ hash, subject }) => `${hash.slice(0, 7)} ${subject}`),
        "; ",
      ),
    ],
    [git === "later" ? "Uncommitted (asked after the end)" : "Uncommitted", uncommittedIn(digest)],
    ["To do", some(todo, "; ")],
  ];
  return facts.filter(([, items]) => items);
}

/** That nothing is uncommitted is worth saying only of a session that changed something. */
function uncommittedIn({ files, commits, uncommitted, uncommitted_count, git }: Digest): string {
  if (uncommitted.length > 0) return some(uncommitted, ", ", uncommitted_count);
  if (git === "none" || files.length + commits.length === 0) return "";
  return git === "unknown" ? "not known" : "nothing";
}

function some(items: string[], separator: string, count: number = items.length, isAtLeast: boolean = false): string {
  const named = items.slice(0, MAX_NAMED).map(oneLine);
  return (
    named.join(separator) + (count > named.length ? ` and ${isAtLeast ? "over " : ""}${count - named.length} more` : "")
  );
}

function endingInWords({ kind, call }: Ending, isPresumed: boolean = false): string {
  const where = call ? ` in: ${callInWords(call)}` : ".";
  if (isPresumed && kind === "cut_off") return `The record of the last turn is cut off${where}`;
  if (isPresumed && kind === "unwritten") return "The last turn had begun, but none of it is on the record.";
  return {
    finished: "The last turn finished.",
    interrupted: "The last turn was cut off: the user interrupted it.",
    failed: "The last turn was cut off by an error.",
    cut_off: `The last turn was cut off${where}`,
    waiting: `The last turn was waiting for an answer${call ? ` on: ${callInWords(call)}` : "."}`,
    unwritten: "The last turn was cut off before the agent had written it to its transcript.",
  }[kind];
}
