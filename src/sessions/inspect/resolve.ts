import type { Database } from "../../base/database.ts";
import { attempt, Failure } from "../../base/errors.ts";
import type { Session } from "../model/record.ts";
import { isLive } from "../model/record.ts";
import { latestSessions, listedSessionsLike } from "../store/sessions.ts";
import { worktreeAround } from "./git.ts";
import { isHere } from "./here.ts";

const MAX_CANDIDATES_SHOWN = 5;

/** The listed session that a user means by a name, an id with or without dashes, the start of an id, or `last`. `others` count as listed. */
export function resolveSession(db: Database, text: string, others: Session[] = []): Session {
  return theOnly(text, matchingSessions(db, text, others), ({ id }) => id);
}

export function matchingSessions(db: Database, text: string, others: Session[] = []): Session[] {
  const unlisted = others.filter(({ listed }) => !listed);
  const alike = listedSessionsLike(db, text, text.replaceAll("-", ""));
  return matching([...alike, ...unlisted], text, () => latest(latestSessions(db), unlisted));
}

export function theOnly<Match>(text: string, matches: Match[], idOf: (match: Match) => string): Match {
  const [only] = matches;
  if (!only) throw noSuchSession(text);
  if (matches.length === 1) return only;
  const ids = matches.slice(0, MAX_CANDIDATES_SHOWN).map(idOf);
  throw new Failure(`"${text}" matches ${matches.length} sessions (${ids.join(", ")}). Give more of the id.`);
}

export function noSuchSession(text: string): Failure {
  return new Failure(`No session matches "${text}". \`lastword ls --all\` lists them.`);
}

function matching(sessions: Session[], text: string, last: () => Session[]): Session[] {
  const prefix = text.replaceAll("-", "").toLowerCase();
  const named = sessions.filter(({ name }) => name === text);
  // An agent carries its name over to the next conversation, so a name prefers the session that is still in use.
  const guesses = [
    named.filter(({ managed }) => managed),
    named.filter(isLive),
    named,
    text === "last" ? last() : [],
    // Some agents' ids differ by case.
    sessions.filter(({ id }) => id === text),
    sessions.filter(({ id }) => /[A-Z]/.test(id) && prefix !== "" && id.startsWith(text)),
    sessions.filter(({ id }) => id.toLowerCase() === prefix),
    sessions.filter(({ id }) => prefix !== "" && id.toLowerCase().startsWith(prefix)),
    // `run` may have printed a provisional id, which must go on working once the conversation has its own.
    sessions.filter(({ managed }) => prefix !== "" && managed?.key.startsWith(prefix)),
  ];
  return guesses.find((guess) => guess.length > 0) ?? [];
}

/** The latest session in the repository that we are in, else anywhere. */
function latest(listed: Iterable<Session>, unlisted: Session[]): Session[] {
  const cwd = attempt(process.cwd, "/");
  const isWanted = worktreeAround(cwd) ? (session: Session): boolean => isHere(session, cwd) : (): boolean => true;
  const few: Session[] = [];
  for (const session of listed) {
    const isFound = isWanted(session);
    if (few.length === 0 || isFound) few.push(session);
    if (isFound) break;
  }
  const timeOf = ({ run }: Session): number => run.end?.endedAt ?? run.lastSeenAt;
  const used = [...few, ...unlisted.filter(({ crossed }) => crossed)].sort((a, b) => timeOf(b) - timeOf(a));
  const found = used.find(isWanted) ?? used[0];
  return found ? [found] : [];
}
