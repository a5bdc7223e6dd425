import { poll } from "../process/probe.ts";
import type { Status } from "../sessions/inspect/status.ts";
import { isManaged, type ManagedSession } from "../sessions/model/managed/session.ts";
import type { Session } from "../sessions/model/record.ts";
import { isStuck } from "./message-typer.ts";
import { obstacleToTyping } from "./readiness.ts";
import { isLostWithRealm } from "./records.ts";
import { hasPaneEnded } from "./stopping.ts";

/** Adds what only a managed session has to what `ls` and `show` say of it. */
export function withManagedStatus(session: Session, status: Status): Status {
  if (!isManaged(session)) return status;
  const { held, draft, queued, crash, inbox, launch } = session.managed;
  const state = stateOf(session, status);
  const hasInput = state === "running" && inbox.length > 0 && status.activity !== "waiting";
  const notes = [
    crash?.note,
    draft && "draft",
    queued && "queued",
    held && "held",
    inbox.length > 0 && `inbox ${inbox.length}`,
  ];
  const survivor =
    state === "stopping" ? [launch?.agent, launch?.program].find((own) => own && poll(own) !== "gone") : null;
  return {
    ...status,
    state,
    activity: state !== "running" ? null : hasInput ? "working" : status.activity,
    pid: survivor?.pid ?? (state === "running" ? status.pid : null),
    note: [status.note, ...notes].filter(Boolean).join(", ") || null,
    evidence: [...status.evidence, ...evidenceOf(session)],
  };
}

function stateOf(session: ManagedSession, { state, watcherPid }: Status): Status["state"] {
  if (isLostWithRealm(session)) return "lost";
  if (state !== "lost" && !hasPaneEnded(session, poll)) return state;
  // A live supervisor is a moment away from saying how the agent went.
  return watcherPid === null ? "lost" : "stopping";
}

function evidenceOf(session: ManagedSession): string[] {
  const { crash, stopping, queued, inbox, held, draft } = session.managed;
  const stuck = isStuck(session) ? "the agent would not take it: attach to see why, or restart it" : null;
  const obstacle =
    session.state === "running" ? (stuck ?? obstacleToTyping(session)) : `the session is ${session.state}`;
  const screen =
    crash?.detail && (crash.cause === "launch" ? ` ${crash.detail}` : ` Its last screen:\n${crash.detail}`);
  return [
    crash && `It crashed (${crash.note}).${screen}`,
    stopping && `It is being stopped, to be ${stopping.next === "starting" ? "started again" : stopping.next}.`,
    queued && "It starts as soon as a slot is free.",
    draft && "It was empty when its last client left. `lastword attach` starts it afresh.",
    held && "It is on hold, so it never hibernates.",
    inbox.length > 0 &&
      `Messages in its inbox: ${inbox.length}.${obstacle ? ` The first waits because ${obstacle}.` : ""}`,
  ].filter((sentence) => typeof sentence === "string");
}
