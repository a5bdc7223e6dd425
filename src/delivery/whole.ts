// Most imported sessions are small, and a dozen requests and commits for each would cost more than its lines do.

import type { Database } from "../base/database.ts";
import { attempt } from "../base/errors.ts";
import { fields, list } from "../base/loose.ts";
import type { Call } from "../client/http.ts";
import type { Server } from "../client/server.ts";
import { watcherOf } from "../sessions/inspect/ownership.ts";
import { importedWorktree } from "../sessions/inspect/worktree.ts";
import { isImported } from "../sessions/model/import.ts";
import type { Drain, Owed, Session } from "../sessions/model/record.ts";
import { setFact } from "../sessions/store/facts.ts";
import { acknowledge, type OutboxEntry, pendingOf } from "../sessions/store/outbox.ts";
import { apply, getSession } from "../sessions/store/sessions.ts";
import { MAIN_STREAM, savedStream, saveStream } from "../sessions/store/streams.ts";
import { type Chunk, type ReadLimits, Tailer } from "../transcript/tailer.ts";
import { VENDORS } from "../vendors/index.ts";
import { callFor } from "./events.ts";
import { Ownership } from "./ownership.ts";
import { placeOf } from "./repository-cache.ts";
import type { DeliveryServices } from "./services.ts";
import { statusOf } from "./status.ts";

const MAX_BYTES = 2 * 1024 * 1024;
const MAX_LINES = 20_000;
const MAX_EVENTS = 200;

type Room = Pick<ReadLimits, "maxBytes" | "maxLines">;

/** A session with all that it owes. */
interface Whole {
  session: Session;
  entries: OutboxEntry[];
  /** By agent id. */
  chunks: Map<string, Chunk>;
  ownership: Ownership;
}

/**
 * Delivers the first runs of imported sessions in one request, and resolves to the ids that the server has stored, each
 * whole. It is only a short way: whatever is out of the ordinary or does not fit is left as it is, for a `Sender`.
 */
export async function deliverWhole(
  db: Database,
  services: DeliveryServices,
  server: Server,
  ids: string[],
  signal: AbortSignal,
): Promise<string[]> {
  services.takeInSpool(db);
  const all = ids.map((id) => ({ id, ownership: new Ownership(db, id) }));
  try {
    const owned = db.transaction(() =>
      all.filter(({ id, ownership }) =>
        ownership.tryTake(() => !watcherOf(db, id) && !savedStream(db, id, MAIN_STREAM)),
      ),
    );
    const room = { maxBytes: MAX_BYTES, maxLines: MAX_LINES };
    const wholes = owned.flatMap(({ id, ownership }): Whole | [] => {
      const [session, entries] = [getSession(db, id), pendingOf(db, id)];
      const events = entries.map(({ event }) => event);
      const chunks =
        session && isWhole(session, events, server.name) && attempt(() => readAll(session, events, room), null);
      return chunks ? { session, entries, chunks, ownership } : [];
    });
    if (wholes.length === 0) return [];
    const sending = server.call(requestFor(db, wholes), signal);
    await Promise.all(wholes.map(({ ownership }) => ownership.renewDuring(() => sending)));
    const recorded = list(fields((await sending).json).recorded);
    return db.transaction(() =>
      wholes
        .filter(({ session, ownership }) => recorded.includes(session.id) && ownership.isHeld)
        .map((whole) => noteDelivered(db, whole)),
    );
  } finally {
    const release = (): void => {
      for (const { ownership } of all) ownership.release();
    };
    // Again, in case the database was busy: that at least stops the renewals.
    attempt(() => db.transaction(release), undefined);
    release();
  }
}

function noteDelivered(db: Database, { session: { id, run }, entries, chunks }: Whole): string {
  for (const { seq } of entries) acknowledge(db, seq);
  for (const [agentId, { next }] of chunks) saveStream(db, id, agentId, next, []);
  setFact(db, `worktree:${id}`, { run: 1, worktree: importedWorktree(run.repository ?? null) });
  if (run.repository) apply(db, id, { type: "placed", place: placeOf(run.repository) });
  return id;
}

function isWhole({ run, excluded }: Session, events: Owed[], server: string): boolean {
  const isOrdinary = (event: Owed): boolean =>
    event.run === 1 && event.server === server && !("post" in event && !event.post);
  return (
    run.number === 1 &&
    isImported({ run }) &&
    !excluded &&
    events[0]?.kind === "start" &&
    events.length <= MAX_EVENTS &&
    events.every(isOrdinary)
  );
}

/** Null unless each stream is one file that reads to its end with no gap, within the room that the others have left. */
function readAll({ vendor, transcriptPath }: Session, events: Owed[], shared: Room): Map<string, Chunk> | null {
  const chunks = new Map<string, Chunk>();
  const room = { ...shared };
  const read = (agentId: string, path: string, drain: Drain): boolean => {
    if (VENDORS[vendor].earlierTranscripts?.(path).length || (drain.seenBytes ?? 0) > room.maxBytes) return false;
    const tailer = new Tailer(path, null);
    try {
      const chunk = tailer.read({ ...room, ...drain });
      chunks.set(agentId, chunk);
      room.maxBytes -= chunk.bytes;
      room.maxLines -= chunk.lines.length;
      return (
        chunk.atEnd && chunk.gaps.length === 0 && chunk.next.offset >= (drain.seenBytes ?? 1) && room.maxBytes >= 0
      );
    } finally {
      tailer.close();
    }
  };
  const isRead = (event: Owed): boolean => {
    if (event.kind === "end") return read(MAIN_STREAM, transcriptPath ?? "", event.drain);
    if (event.kind !== "subagent_stop") return true;
    return read(event.subagent.id, event.subagent.transcriptPath, { until: Number.MAX_SAFE_INTEGER, final: true });
  };
  if (!events.every(isRead) || !chunks.has(MAIN_STREAM)) return null;
  Object.assign(shared, room);
  return chunks;
}

function requestFor(db: Database, wholes: Whole[]): Call {
  const sessions = wholes.map((whole) => ({
    session_id: whole.session.id,
    vendor: whole.session.vendor,
    calls: callsFor(db, whole),
  }));
  const lines = wholes.flatMap(({ chunks }) => [...chunks.values()].flatMap((chunk) => chunk.lines));
  return { method: "POST", path: "/hooks/import", body: { sessions }, lines: lines.map(({ text }) => text) };
}

/** Those that a `Sender` would make, but with all batches ahead of the first event that closes a stream. */
function callsFor(db: Database, { session, entries, chunks }: Whole): Pick<Call, "path" | "body">[] {
  const { repository = null } = session.run;
  const known = statusOf(db, session, 1);
  const status = known && { ...known, worktree: importedWorktree(repository) };
  const calls = entries.map(({ event }) => callFor(session, event, repository, status));
  const batches = [...chunks].map(([agentId, { lines }]) => ({
    path: "/hooks/transcript",
    body: { agent_id: agentId || null, line_numbers: lines.map(({ number }) => number) },
  }));
  const closing = entries.findIndex(({ event }) => event.kind === "subagent_stop" || event.kind === "end");
  return calls.map(({ path, body }) => ({ path, body })).toSpliced(closing, 0, ...batches);
}
