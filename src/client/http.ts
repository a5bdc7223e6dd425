import request from "undici/lib/api/api-request.js";
import Client from "undici/lib/dispatcher/client.js";
import { parseJson } from "../base/json.ts";
import { decodeText } from "../base/text.ts";
import { skipWasmOptimiser } from "../process/tuning.ts";
import { maskDeep } from "../redaction/mask.ts";
import { within } from "./deadline.ts";
import { dialThroughProxy } from "./proxy.ts";

export interface Call {
  method: "GET" | "POST" | "DELETE";
  path: string;
  body?: unknown;
  /** They follow the body's JSON as they are, each on a line of its own. */
  lines?: string[];
  /** For a small request. A large body gets more. */
  timeoutMs?: number;
  maxBytes?: number;
  /** Stored lines are not read here, and come as the answer's `pieces`. */
  isDownload?: boolean;
}

export interface Answer {
  status: number;
  text: string;
  /** Undefined if the body is not JSON. */
  json: unknown;
  retryAfter: string | null;
  isHtml: boolean;
  pieces?: AsyncIterable<Buffer>;
}

const TIMEOUT_MS = 8000;
/** The slowest upload that counts as progress: 50 KB a second. */
const MIN_BYTES_PER_MS = 50;
const LINE_FEED = Buffer.from("\n");
const MAX_COOKIES = 20;
const MAX_ANSWER_BYTES = 8 * 1024 * 1024;

/** One connection to one origin. It follows no redirect, so a token cannot be led elsewhere. */
export class HttpClient {
  readonly baseUrl: string;
  private client: Client | null = null;
  /** A load balancer may need its cookie back, to send the hub's upgrade where the negotiation went. */
  private readonly cookies = new Map<string, string>();

  constructor(baseUrl: string) {
    this.baseUrl = baseUrl;
  }

  get cookieHeader(): { cookie?: string } {
    return this.cookies.size > 0 ? { cookie: [...this.cookies.values()].join("; ") } : {};
  }

  async send(call: Call, token: string | null, signal: AbortSignal): Promise<Answer> {
    const { method, path, body, lines, timeoutMs = TIMEOUT_MS } = call;
    signal.throwIfAborted();
    const url = new URL(this.baseUrl + path);
    // Every HTTP body is masked here, and every hub call in `HubLink.call`. Nothing leaves any other way.
    const payload = body === undefined ? null : encoded(JSON.stringify(maskDeep(body)), lines && maskDeep(lines));
    const headers = {
      accept: "application/json",
      "user-agent": "lastword",
      ...(payload && { "content-type": `application/${lines ? "x-ndjson" : "json"}; charset=utf-8` }),
      ...(token && { authorization: `Bearer ${token}` }),
      ...this.cookieHeader,
    };
    this.client ??= connectTo(url);
    const { client } = this;
    try {
      const response = request.call(client, {
        method,
        path: url.pathname + url.search,
        headers,
        body: payload,
        signal,
      });
      const answer = response.then((head) => {
        this.keepCookies([head.headers["set-cookie"] ?? []].flat());
        return readAnswer(head, call);
      });
      return await within(timeoutMs + (payload?.length ?? 0) / MIN_BYTES_PER_MS, signal, answer);
    } catch (error) {
      if (client === this.client) this.close();
      throw error;
    }
  }

  close(): void {
    void this.client?.destroy();
    this.client = null;
  }

  private keepCookies(headers: string[]): void {
    for (const header of headers) {
      const [pair, name] = /^([!-:<>-~]{1,200})=[ -:<-~]{0,4000}(?=;|$)/.exec(header) ?? [];
      if (pair && name && (this.cookies.has(name) || this.cookies.size < MAX_COOKIES)) this.cookies.set(name, pair);
    }
  }
}

/** Line by line, because one wide character in a joined text would make all of it slow to encode. */
function encoded(json: string, lines: string[] | undefined): Buffer {
  return lines ? Buffer.concat([json, ...lines].flatMap((line) => [Buffer.from(line), LINE_FEED])) : Buffer.from(json);
}

function connectTo(url: URL): Client {
  skipWasmOptimiser();
  const dial = dialThroughProxy(url);
  // undici's own timers are off because `send` has a deadline for the whole exchange.
  const options: Client.Options = {
    allowH2: false,
    headersTimeout: 0,
    bodyTimeout: 0,
  };
  if (dial) options.connect = (_options, callback) => dial(callback as Parameters<typeof dial>[0]);
  return new Client(url.origin, options);
}

async function readAnswer(
  { statusCode, headers, body }: Awaited<ReturnType<typeof request>>,
  { isDownload, maxBytes = MAX_ANSWER_BYTES }: Call,
): Promise<Answer> {
  const isLines = isDownload && statusCode === 200 && /ndjson/.test(String(headers["content-type"]));
  const text = isLines ? "" : await textOf(body, maxBytes);
  const json = parseJson(text);
  return {
    status: statusCode,
    text,
    json,
    pieces: isLines ? body : undefined,
    retryAfter: [headers["retry-after"]].flat()[0] ?? null,
    isHtml: /^\s*</.test(text) || (/html/i.test(String(headers["content-type"])) && json === undefined && text !== ""),
  };
}

async function textOf(body: AsyncIterable<Buffer>, maxBytes: number): Promise<string> {
  const pieces: Buffer[] = [];
  let bytes = 0;
  for await (const piece of body) {
    bytes += piece.length;
    if (bytes > maxBytes) throw new Error(`its answer is over ${maxBytes / 2 ** 20} MiB`);
    pieces.push(piece);
  }
  return decodeText(Buffer.concat(pieces));
}
