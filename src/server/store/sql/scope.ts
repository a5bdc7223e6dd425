// Conditions on the table `sessions`.

import { type Account, SHARED_ACCOUNT } from "../accounts.ts";
import type { Scope } from "../store.ts";
import { allOf, type Clause, clause } from "./engine.ts";

/** A named token says who someone is. Those who share one are told apart by git's name for them. */
export const PERSON = `CASE owner WHEN '${SHARED_ACCOUNT.name}' THEN "user" ELSE owner END`;

/** As in SQLite's index `sessions_by_kind`, so that grouping by these is one pass with no sorting. */
export const KIND = `repository, repository_key, cwd, vendor, owner, "user"`;

export function visibleTo({ name }: Account): Clause {
  return clause("sessions.id IS NOT NULL AND (NOT is_private OR owner = ?)", name);
}

/** Times are left to the caller, because they are a passage's or a request's. */
export function sessionsInScope({ vendor, repository, folder, user, person, session }: Scope, viewer: Account): Clause {
  const names = "lower('/' || repository || ' /' || coalesce(repository_key, '') || ' ')";
  return allOf(
    visibleTo(viewer),
    vendor !== null && clause("vendor = ?", vendor),
    session !== null && clause("sessions.id = ?", session),
    user !== null && clause(`instr(lower(concat_ws('/', "user", ${PERSON})), lower(?)) > 0`, user),
    !!person && clause(`${PERSON} = ?`, person),
    folder !== null && clause("instr(cwd || '/', rtrim(?, '/') || '/') = 1", folder),
    repository !== null && clause(`instr(${names}, lower(?)) > 0`, `/${repository} `),
  );
}
