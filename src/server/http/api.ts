import { Hono } from "hono";
import { summaryOf } from "../../conversation/summary.ts";
import type { Standing } from "../../protocol/history.ts";
import type { Identity, SessionDetail } from "../../protocol/views.ts";
import { formatOf } from "../../vendors/formats.ts";
import { changedFiles } from "../changed-files.ts";
import { readPage } from "../conversation.ts";
import type { ServerParts } from "../parts.ts";
import { checked, Refusal, unknownSession } from "../refusal.ts";
import { wireId } from "../requests.ts";
import type { Presence, Store, Stream } from "../store/store.ts";
import { type Call, type Env, streamed } from "./context.ts";
import { streamChanges } from "./events.ts";
import { markdownPieces, recapPieces, transcriptPieces } from "./exports.ts";
import { countOf, filterOf, idsOf, scopeOf, searchOf, usageOf, wireIdOf } from "./parameters.ts";

const RECAP_WAIT_MS = 30_000;
/** Lines that are not indexed by then are shown as they read alone. */
const PAGE_WAIT_MS = 500;
/** After this, a search or a report says that it is partial. */
const INDEX_WAIT_MS = 2000;

const idOf = (call: Call): string => checked(wireId, call.req.param("id"), "The session id");
const agentOf = (call: Call): string | null => wireIdOf(call, "agentId");

async function standingsOf(store: Store, ids: string[]): Promise<Standing[]> {
  const standings: Standing[] = [];
  for (const id of ids)
    standings.push((await store.vendorOf(id)) ? "held" : (await store.wasDeleted(id)) ? "deleted" : "unknown");
  return standings;
}

/** The routes under `/api`. */
export function apiRoutes(parts: ServerParts, isOpen: boolean): Hono<Env> {
  const { lifecycle, watchers, limits, now } = parts;
  const presence = (): Presence => ({ watched: watchers, silentSince: now() - limits.lostAfterMs });

  const missing = async (call: Call): Promise<Refusal> =>
    unknownSession(idOf(call), await call.var.store.wasDeleted(idOf(call)));

  /** Refuses a session that the store does not have. */
  async function vendorOf(call: Call): Promise<string> {
    const vendor = await call.var.store.vendorOf(idOf(call));
    if (!vendor) throw await missing(call);
    return vendor;
  }

  /** Null for a subagent that has not been heard of, in a session that has. */
  async function findStream(call: Call): Promise<Stream | null> {
    const stream = await call.var.store.findStream(idOf(call), agentOf(call));
    if (!stream) await vendorOf(call);
    return stream;
  }

  async function streamOf(call: Call): Promise<Stream> {
    const stream = await findStream(call);
    if (!stream) throw new Refusal(404, `Session ${idOf(call)} has no subagent ${agentOf(call)}.`);
    return stream;
  }

  async function sessionOf(call: Call): Promise<SessionDetail> {
    const session = await call.var.store.describeSession(idOf(call), presence());
    if (!session) throw await missing(call);
    return session;
  }

  return new Hono<Env>()
    .get("/me", (call) => call.json({ ...call.var.caller.account, can_sign_out: !isOpen } satisfies Identity))
    .get("/events", (call) => streamChanges(call, parts))
    .get("/search", async (call) => call.json(await call.var.store.search(searchOf(call), INDEX_WAIT_MS)))
    .get("/usage", async (call) => call.json(await call.var.store.reportUsage(usageOf(call), INDEX_WAIT_MS)))
    .get("/overview", async (call) => call.json(await call.var.store.overview(scopeOf(call), presence())))
    .get("/sessions", async (call) => call.json(await call.var.store.listSessions(filterOf(call), presence())))
    .get("/standings", async (call) => call.json({ standings: await standingsOf(call.var.store, idsOf(call)) }))
    .get("/sessions/:id", async (call) => call.json(await sessionOf(call)))
    .get("/sessions/:id/summary", async (call) => call.text(summaryOf((await sessionOf(call)).digest)))
    .get("/sessions/:id/changes", async (call) => call.json(await changedFiles(call.var.store, await sessionOf(call))))
    .get("/sessions/:id/markdown", async (call) =>
      streamed(
        call,
        "text/markdown; charset=utf-8",
        markdownPieces(call.var.store, await sessionOf(call), await streamOf(call)),
      ),
    )
    .get("/sessions/:id/last-line", async (call) => {
      const lastLine = (await findStream(call))?.lastLine ?? -1;
      return lastLine < 0 ? call.body(null, 204) : call.json({ last_line_number: lastLine });
    })
    .get("/sessions/:id/transcript", async (call) =>
      streamed(call, "application/x-ndjson; charset=utf-8", transcriptPieces(call.var.store, await streamOf(call))),
    )
    .get("/sessions/:id/recap", async (call) => {
      const stream = await streamOf(call);
      await call.var.store.waitUntilIndexed(stream, RECAP_WAIT_MS);
      return streamed(call, "application/json", recapPieces(call.var.store, stream));
    })
    .get("/sessions/:id/conversation", async (call) => {
      const format = formatOf(await vendorOf(call));
      const from = countOf(call, "from");
      const line = from === null ? (countOf(call, "before") ?? Number.POSITIVE_INFINITY) : from - 1;
      await call.var.store.waitUntilIndexed(await streamOf(call), PAGE_WAIT_MS);
      return call.json(
        await readPage(call.var.store, format, await streamOf(call), from === null ? "before" : "after", line),
      );
    })
    .delete("/sessions/:id", async (call) => {
      if (!(await lifecycle.remove(call.var.store, idOf(call)))) throw unknownSession(idOf(call));
      return call.json({});
    });
}
