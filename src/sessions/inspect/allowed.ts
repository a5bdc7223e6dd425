import { basename } from "node:path";
import { START_PRECISION_MS, startTimeOf } from "../../process/details.ts";
import { familyOf } from "../../vendors/running.ts";
import type { Session } from "../model/record.ts";
import { readMain } from "./conversation.ts";

/**
 * Whether a command that the user was asked about is running. Some agents neither write nor signal anything when
 * permission is given, so the sign is a process of the agent's, begun since, that is named as in the command.
 */
export function isAllowedAndRunning(session: Session): boolean {
  const { cue, holders } = session.run;
  if (cue?.kind !== "asking") return false;
  const commands = readMain(session).state.calls.filter(({ changes, asks }) => !changes && !asks);
  const programs = commands.flatMap(({ input }) => input.split(/[;&|\n]+/).flatMap(programOf));
  if (programs.length === 0) return false;
  return holders
    .flatMap(({ process }) => familyOf(process.pid).slice(1))
    .filter((member) => !(startTimeOf(member) < cue.at - START_PRECISION_MS))
    .some(({ commandLine }) =>
      commandLine
        .join(" ")
        .split(/[\s;&|({]+/)
        .some((word) => programs.includes(basename(word))),
    );
}

/** Shells and `node` are left out, because the agent's hooks are those too. */
function programOf(command: string): string[] {
  const words = command.trim().split(/\s+/);
  const program = words
    .map((word) => basename(word))
    .find((word) => !/=|^(-.*|sudo|env|(ba|z|da)?sh|node)$/.test(word));
  return program && program !== "cd" ? [program] : [];
}
