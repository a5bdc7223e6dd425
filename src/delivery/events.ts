import { hostname, userInfo } from "node:os";
import { attempt } from "../base/errors.ts";
import { type Fields, fields } from "../base/loose.ts";
import { once } from "../base/once.ts";
import { Refused, Unavailable } from "../client/errors.ts";
import type { Call } from "../client/http.ts";
import { isPrivateInKcap } from "../client/kcap.ts";
import type { Server } from "../client/server.ts";
import { loadSettings } from "../config/settings-file.ts";
import { isSetPrivate, renewSecondsOf } from "../config/terms.ts";
import type { Repository, Status } from "../protocol/wire.ts";
import type { Owed, Session } from "../sessions/model/record.ts";

/** A server may wait 10 s for a dead watcher's link before it answers an end. */
const END_TIMEOUT_MS = 12_000;
const NO_TOKENS = { input_tokens: 0, output_tokens: 0, cache_read_tokens: 0, cache_write_tokens: 0 };
const NO_SUCH_ROUTE = [404, 405, 501];
/**
 * A server that lacks one of the lesser routes, or chokes on an event, must not hold up the end behind it.
 * This is how often it may answer 500 first. Starts and ends are never given up.
 */
const STRIKES: Partial<Record<Owed["kind"], number>> = {
  title: 1,
  stop: 1,
  notification: 1,
  subagent_start: 20,
  subagent_stop: 20,
  summary: 20,
};

/** A user id with no name, as in some containers, makes this throw. */
const loginName = once(() => attempt(() => userInfo().username, undefined));

const iso = (time: number): string => new Date(time).toISOString();

/** The request for an outbox event. The vendor comes from the whitelist, so it is safe in a path. */
export function callFor(
  { id, vendor, excluded }: Pick<Session, "id" | "vendor" | "excluded">,
  event: Owed,
  repository: Repository | null,
  status: Status | null = null,
): Call & { body: object } {
  const post = (path: string, body: object): Call & { body: object } => ({
    method: "POST",
    path,
    body: { session_id: id, ...body },
  });
  const hook = (path: string, name: string, body: object): Call & { body: object } =>
    post(path, { transcript_path: event.transcriptPath, cwd: event.cwd, hook_event_name: name, ...body });
  // Otherwise the server writes the summary that does not come.
  const summary = (): "off" | undefined =>
    excluded || attempt(() => loadSettings()["summary.mode"] === "off", false) ? "off" : undefined;
  switch (event.kind) {
    case "start":
      return hook(`/hooks/session-start/${vendor}`, "SessionStart", {
        source: event.source,
        started_at: iso(event.startedAt),
        model: event.model ?? undefined,
        repository: repository ?? undefined,
        lease_seconds: event.leaseSeconds,
        renew_seconds: event.leaseSeconds && renewSecondsOf(event.leaseSeconds),
        summary: summary(),
        default_visibility: event.isPrivate || isSetPrivate() || isPrivateInKcap(event.server) ? "private" : undefined,
        user: loginName(null),
        machine: hostname(),
      });
    case "end": {
      const { reason, endedAt, detail, diedOf } = event.end;
      const body = {
        reason,
        ended_at: iso(endedAt),
        end_detail: detail ?? undefined,
        end_cause: diedOf,
        repository: repository ?? undefined,
        status: status ?? undefined,
        summary: summary(),
      };
      return { ...hook(`/hooks/session-end/${vendor}`, "session_end", body), timeoutMs: END_TIMEOUT_MS };
    }
    case "title":
      return post("/hooks/session-title", { title: event.title.text, model: null, ...NO_TOKENS });
    case "stop":
      return hook("/hooks/stop", "Stop", { stop_hook_active: false, last_assistant_message: event.lastMessage });
    case "notification":
      return hook("/hooks/notification", "Notification", {
        message: event.message,
        notification_type: event.notificationType,
      });
    case "subagent_start":
      return hook("/hooks/subagent-start", "SubagentStart", {
        agent_id: event.subagent.id,
        agent_type: event.subagent.type,
      });
    case "subagent_stop":
      return hook("/hooks/subagent-stop", "SubagentStop", {
        agent_id: event.subagent.id,
        agent_type: event.subagent.type,
        stop_hook_active: false,
        agent_transcript_path: event.subagent.transcriptPath,
        last_assistant_message: event.subagent.stop?.lastMessage ?? "",
      });
    case "summary":
      return post("/hooks/whats-done", {
        content: event.content,
        model: event.model,
        ended_at: event.endedAt === null ? undefined : iso(event.endedAt),
        status: status ?? undefined,
        ...NO_TOKENS,
      });
  }
}

/** Posts an event and returns the server's JSON. Throws `Refused` if the event must be set aside. */
export async function postEvent(
  server: Server,
  call: Call & { body: object },
  event: Owed,
  signal: AbortSignal,
  /** Returns how often an otherwise healthy server has now failed on this event. */
  strike: () => Promise<number>,
): Promise<Fields> {
  try {
    return fields((await server.call(call, signal)).json);
  } catch (error) {
    if (error instanceof Refused && event.kind === "end" && event.end.reason !== "other") {
      // An older server does not know every reason. The same `ended_at` makes it the same end.
      const body = { ...call.body, reason: "other", end_detail: event.end.reason };
      return fields((await server.call({ ...call, body }, signal)).json);
    }
    const allowed = STRIKES[event.kind];
    if (!(error instanceof Unavailable) || error.status === null || allowed === undefined) throw error;
    const isHopeless = error.status === 500 ? (await strike()) >= allowed : NO_SUCH_ROUTE.includes(error.status);
    throw isHopeless ? new Refused(error.message, error.status) : error;
  }
}
