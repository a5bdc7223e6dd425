import type { Database } from "../../base/database.ts";
import { Failure } from "../../base/errors.ts";
import { rememberToken } from "../../client/tokens.ts";
import { chooseServer } from "../../config/settings.ts";
import { loadSettings } from "../../config/settings-file.ts";
import { termsOf } from "../../config/terms.ts";
import { currentRealm } from "../../process/probe.ts";
import { resolveSession } from "../../sessions/inspect/resolve.ts";
import type { Caller } from "../../sessions/model/managed/record.ts";
import { destinationOf, isManaged, labelOf, type ManagedSession } from "../../sessions/model/managed/session.ts";
import type { Session } from "../../sessions/model/record.ts";
import type { Context } from "../context.ts";
import { saveEnvironment } from "../environment.ts";
import { catchUp } from "../records.ts";

/** What every command on managed sessions works with. */
export interface RequestContext extends Context {
  /** Tells the user how it went. */
  say(message: string): void;
}

/** The session that the user means, unless its agent is alive and not ours. Call it inside the deciding transaction. */
export function findStoppable(db: Database, text: string): Session {
  const session = catchUp(db, resolveSession(db, text), true);
  const label = labelOf(session);
  if (!session.managed && session.state !== "ended") {
    throw new Failure(
      `${label} is an observed session: lastword did not launch its agent, and never touches it. ` +
        `Use the agent's own terminal, or quit it there and run \`lastword restart ${label}\` to make it managed.`,
    );
  }
  if (isManaged(session) && destinationOf(session) === "removed") throw new Failure(`${label} is being removed.`);
  return session;
}

export function findManaged(db: Database, text: string): ManagedSession {
  const session = findStoppable(db, text);
  if (isManaged(session)) return session;
  throw new Failure(
    `${session.id} is an observed session that has ended. \`lastword restart ${session.id}\` revives it as a managed one.`,
  );
}

/** Makes `env` the environment of the session's next launches. Call it once nothing can be refused any more. */
export function becomeCaller(key: string, env: NodeJS.ProcessEnv): Caller {
  const server = chooseServer(loadSettings(), env);
  rememberToken(server, env);
  saveEnvironment(key, env);
  return { server, realm: currentRealm(), ...termsOf(env) };
}
