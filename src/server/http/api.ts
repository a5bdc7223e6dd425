import { Hono } from "hono";
import { FORMATS } from "../../vendors/formats.ts";
import { readPage } from "../conversation.ts";
import type { Recorder } from "../lifecycle.ts";
import { checked, Refusal, unknownSession } from "../refusal.ts";
import { storable, vendorName, wireId } from "../requests.ts";
import { type Stream, streamRow } from "../store/sqlite/lines.ts";
import { describeSession, type Filter, listSessions } from "../store/sqlite/listing.ts";
import { type SessionRow, sessionRow } from "../store/sqlite/sessions.ts";
import { type Call, type Env, streamed } from "./context.ts";
import { streamChanges } from "./events.ts";
import { recapPieces, transcriptPieces } from "./exports.ts";

const RECAP_WAIT_MS = 30_000;
const STATES = ["active", "lost", "ended"] as const;

const idOf = (call: Call): string => checked(wireId, call.req.param("id"), "The session id");

function agentOf(call: Call): string | null {
  const agentId = call.req.query("agentId");
  return agentId ? checked(wireId, agentId, "agentId") : null;
}

function countOf(call: Call, name: string): number | null {
  const text = call.req.query(name);
  if (text === undefined) return null;
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new Refusal(400, `${name} must be a whole number, 0 or more.`);
}

function filterOf(call: Call): Filter {
  const { q = "", vendor, state } = call.req.query();
  const knownState = STATES.find((known) => known === state) ?? null;
  if (state && !knownState) throw new Refusal(400, `state must be one of ${STATES.join(", ")}.`);
  return {
    query: storable(q, 500),
    vendor: vendor ? checked(vendorName, vendor, "vendor") : null,
    state: knownState,
    limit: countOf(call, "limit") ?? Number.POSITIVE_INFINITY,
  };
}

/** The routes under `/api`. */
export function apiRoutes(recorder: Recorder): Hono<Env> {
  const { db } = recorder;

  function sessionOf(call: Call): SessionRow {
    const session = sessionRow(db, idOf(call));
    if (!session) throw unknownSession(idOf(call));
    return session;
  }

  function streamOf(call: Call): Stream {
    const stream = streamRow(db, sessionOf(call).key, agentOf(call));
    if (!stream) throw new Refusal(404, `Session ${idOf(call)} has no subagent ${agentOf(call)}.`);
    return stream;
  }

  return new Hono<Env>()
    .get("/events", (call) => streamChanges(call, recorder))
    .get("/sessions", (call) => call.json(listSessions(recorder, filterOf(call))))
    .get("/sessions/:id", (call) => call.json(describeSession(recorder, sessionOf(call).key)))
    .get("/sessions/:id/last-line", (call) => {
      const lastLine = streamRow(db, sessionOf(call).key, agentOf(call))?.lastLine ?? -1;
      return lastLine < 0 ? call.body(null, 204) : call.json({ last_line_number: lastLine });
    })
    .get("/sessions/:id/transcript", (call) =>
      streamed(call, "application/x-ndjson; charset=utf-8", transcriptPieces(db, streamOf(call))),
    )
    .get("/sessions/:id/recap", async (call) => {
      const stream = streamOf(call);
      await recorder.background.indexed(stream.id, RECAP_WAIT_MS);
      return streamed(call, "application/json", recapPieces(db, stream));
    })
    .get("/sessions/:id/conversation", async (call) => {
      const vendor = FORMATS[sessionOf(call).vendor];
      const from = countOf(call, "from");
      const line = from === null ? (countOf(call, "before") ?? Number.POSITIVE_INFINITY) : from - 1;
      return call.json(await readPage(db, vendor, streamOf(call), from === null ? "before" : "after", line));
    })
    .delete("/sessions/:id", async (call) => {
      await recorder.remove(idOf(call));
      return call.json({});
    });
}
