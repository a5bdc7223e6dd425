import { existsSync } from "node:fs";
import { EXIT, Failure, messageOf } from "../base/errors.ts";
import { homePath } from "../base/home.ts";
import { fields, text } from "../base/loose.ts";
import { BUILTIN, serverName } from "../config/settings.ts";
import type {
  ScopeParameters,
  SearchPage,
  SearchParameters,
  Standing,
  UsageParameters,
  UsageReport,
} from "../protocol/history.ts";
import type { ConversationPage, SessionDetail, SessionView } from "../protocol/views.ts";
import { mask } from "../redaction/mask.ts";
import { within } from "./deadline.ts";
import { Unavailable } from "./errors.ts";
import type { Answer, Call } from "./http.ts";
import { Server } from "./server.ts";

const TIMEOUT_MS = 20_000;
/** How long to keep asking a server that is still reading its lines, as after an import or an upgrade. */
const PARTIAL_PATIENCE_MS = 30_000;
/** A proxy may refuse a request line over 8 KiB. */
const IDS_AT_ONCE = 50;
const MAX_ANSWER_BYTES = 64 * 1024 * 1024;
/** What a server without a route may answer. One with a page of its own may serve that. */
const UNCHECKED = [200, 404, 405, 501];

export type ListParameters = ScopeParameters & { id?: string; state?: string; limit?: number; offset?: number };

/** What a server holds, for the commands that read history. It throws only `Failure`. */
export class ReadApi {
  private readonly server: Server;

  constructor(readonly name: string) {
    this.server = new Server(name);
  }

  /** It would only be started to say that it has nothing. */
  get isUnused(): boolean {
    return this.name === BUILTIN && !existsSync(homePath("server.db"));
  }

  /** A server of the first release ignores every parameter but `vendor`, `state` and `limit`. */
  async sessions(parameters: ListParameters): Promise<SessionView[]> {
    if (this.isUnused) return [];
    const { json } = await this.get("/api/sessions", parameters);
    if (Array.isArray(json) && json.every((row) => text(fields(row).session_id) && fields(row).agent)) return json;
    throw this.cannot("list its sessions");
  }

  async sessionsById(prefix: string, limit: number): Promise<SessionView[]> {
    const isMeant = ({ session_id }: SessionView): boolean => session_id.startsWith(prefix);
    const rows = await this.sessions({ id: prefix, limit });
    return rows.every(isMeant) ? rows : (await this.sessions({})).filter(isMeant);
  }

  /** Null if there is no such session. A server of the first release gives no digest. */
  async session(id: string): Promise<SessionDetail | null> {
    const answer = this.isUnused ? null : await this.get(`/api/sessions/${id}`);
    if (!answer || isMissing(answer)) return null;
    return this.shaped(answer, "runs", "describe a session");
  }

  /** In the order of `ids`. A server that cannot tell of many at once is asked about each. */
  async standingsOf(ids: string[]): Promise<Standing[]> {
    const all: Standing[] = [];
    for (let isBulk = !this.isUnused; isBulk && all.length < ids.length; ) {
      const some = ids.slice(all.length, all.length + IDS_AT_ONCE);
      const asking = this.get("/api/standings", { ids: some.join() });
      const { standings } = fields((await asking.catch(() => null))?.json);
      isBulk = Array.isArray(standings) && standings.length === some.length;
      if (isBulk) all.push(...(standings as Standing[]));
    }
    for (const id of ids.slice(all.length)) all.push(await this.standingOf(id));
    return all;
  }

  /** Any server can tell whether it has a session. */
  async standingOf(id: string): Promise<Standing> {
    if (this.isUnused) return "unknown";
    const { status, json } = await this.call({ method: "GET", path: `/api/sessions/${id}/last-line` }, [400, 404, 405]);
    return status < 300 ? "held" : fields(json).deleted === true ? "deleted" : "unknown";
  }

  /** The number that the session's next line gets. */
  async nextLine(id: string): Promise<number> {
    const { last_line_number = -1 } = fields((await this.get(`/api/sessions/${id}/last-line`)).json);
    return Number(last_line_number) + 1;
  }

  async conversation(
    id: string,
    place: { agentId?: string; from?: number; before?: number },
  ): Promise<ConversationPage> {
    return this.shaped(await this.get(`/api/sessions/${id}/conversation`, place), "items", "give out a conversation");
  }

  /** The stored lines, of any size. */
  async *transcript(id: string, agentId?: string): AsyncGenerator<Buffer> {
    const answer = await this.get(`/api/sessions/${id}/transcript`, { agentId }, true);
    const pieces = answer.pieces?.[Symbol.asyncIterator]();
    if (!pieces) throw this.refusalIn(answer, "give out a transcript");
    for (;;) {
      const { done, value } = await within(TIMEOUT_MS, null, pieces.next()).catch((error: unknown) => {
        throw new Failure(`The transcript broke off: ${messageOf(error)}. Try again.`, EXIT.tryLater);
      });
      if (done) return;
      yield value;
    }
  }

  search(parameters: SearchParameters): Promise<SearchPage> {
    return this.whole(async () => this.shaped(await this.get("/api/search", parameters), "hits", "search"));
  }

  usage(parameters: UsageParameters): Promise<UsageReport> {
    return this.whole(async () => this.shaped(await this.get("/api/usage", parameters), "rows", "report usage"));
  }

  close(): void {
    this.server.close();
  }

  /** The server waits a moment before it gives a partial answer. */
  private async whole<Report extends { is_partial: boolean }>(ask: () => Promise<Report>): Promise<Report> {
    const deadline = performance.now() + PARTIAL_PATIENCE_MS;
    for (;;) {
      const report = await ask();
      if (!report.is_partial || performance.now() > deadline) return report;
    }
  }

  private get(route: string, parameters: object = {}, isDownload: boolean = false): Promise<Answer> {
    const given = Object.entries(parameters).filter(([, value]) => value !== undefined);
    const path = given.length > 0 ? `${route}?${new URLSearchParams(given)}` : route;
    return this.call({ method: "GET", path, isDownload, maxBytes: MAX_ANSWER_BYTES }, UNCHECKED);
  }

  private async call(call: Call, alsoFine: number[]): Promise<Answer> {
    try {
      return await this.server.call({ ...call, timeoutMs: TIMEOUT_MS }, new AbortController().signal, alsoFine);
    } catch (error) {
      const mayPass = error instanceof Unavailable && error.kind === "down";
      throw new Failure(
        mask(messageOf(error)) + (mayPass ? " Try again later." : ""),
        mayPass ? EXIT.tryLater : EXIT.failed,
      );
    }
  }

  private shaped<Shape>(answer: Answer, list: string, ability: string): Shape {
    if (answer.status === 200 && Array.isArray(fields(answer.json)[list])) return answer.json as Shape;
    throw this.refusalIn(answer, ability);
  }

  private refusalIn(answer: Answer, ability: string): Failure {
    return isMissing(answer) ? new Failure(text(fields(answer.json).error)) : this.cannot(ability);
  }

  private cannot(ability: string): Failure {
    return new Failure(
      this.name === BUILTIN
        ? `The built-in server that is running is an older lastword, and cannot ${ability}. ` +
            `End the process that ${homePath("server.json")} names, and try again.`
        : `${serverName(this.name)} cannot ${ability} for lastword: it is a Capacitor server, or an older lastword. ` +
            "Use its own pages (`lastword open`), or upgrade it.",
    );
  }
}

/** The route is there, and the session or subagent is not. */
function isMissing({ status, json }: Answer): boolean {
  return status === 404 && / has no (session|subagent) /.test(text(fields(json).error));
}

/** Closes the connection, which would otherwise keep the process alive. */
export async function reading<Result>(server: string, work: (api: ReadApi) => Promise<Result>): Promise<Result> {
  const api = new ReadApi(server);
  try {
    return await work(api);
  } finally {
    api.close();
  }
}
