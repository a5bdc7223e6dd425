import { createHash, createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { parse as parseCookies } from "hono/utils/cookie";
import { isLoopback } from "../protocol/loopback.ts";
import { Refusal } from "./refusal.ts";

export interface AccessOptions {
  /** Null lets everyone in. */
  token: string | null;
  /** The address that the server listens on. */
  host: string;
  /** Where clients reach it through a proxy. */
  publicUrl: string | null;
}

/** A signed-in browser may read and delete. Only the token may record. */
export type Access = "token" | "browser";

const MAX_TICKETS = 1000;

const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
const isSame = (given: string | undefined, secret: string): boolean =>
  given !== undefined && timingSafeEqual(digest(given), digest(secret));
const urlOf = (text: string): URL | null => (URL.canParse(text) ? new URL(text) : null);

/** Decides who gets in. */
export class AccessControl {
  /** Cookies ignore ports, so the name tells this server's from another's on the same host. */
  readonly cookie: { name: string; value: string };
  readonly publicUrl: URL | null;
  lastAdmittedAt = performance.now();
  private readonly tickets = new Map<string, { expiresAt: number; isReusable: boolean }>();

  constructor(private readonly options: AccessOptions) {
    const derive = (purpose: string): string =>
      createHmac("sha256", options.token ?? "")
        .update(purpose)
        .digest("hex");
    this.cookie = { name: `lastword_${derive("cookie name").slice(0, 8)}`, value: derive("cookie") };
    this.publicUrl = urlOf(options.publicUrl ?? "");
  }

  get isOpen(): boolean {
    return this.options.token === null;
  }

  /** Keeps other sites' pages out, whether they call us by our name or point a name of theirs at us. */
  checkSite({ host = "", origin }: IncomingHttpHeaders): void {
    const asked = urlOf(`http://${host}`);
    if (!asked || !this.answersTo(asked.hostname)) {
      throw new Refusal(403, "This server does not answer to that Host. Behind a proxy, start it with --public-url.");
    }
    if (origin === undefined || origin === this.publicUrl?.origin || urlOf(origin)?.host === asked.host) return;
    throw new Refusal(
      403,
      "Pages of other origins may not call this server. Behind a proxy, start it with --public-url.",
    );
  }

  allows(access: Access, { authorization = "", cookie = "" }: IncomingHttpHeaders): boolean {
    const { token } = this.options;
    if (token === null || isSame(/^Bearer +(.+)$/i.exec(authorization)?.[1], token)) return true;
    return access === "browser" && isSame(parseCookies(cookie, this.cookie.name)[this.cookie.name], this.cookie.value);
  }

  require(access: Access, headers: IncomingHttpHeaders): void {
    if (!this.allows(access, headers)) {
      throw new Refusal(401, "The token is missing or wrong. Set LASTWORD_TOKEN to this server's token.");
    }
    this.lastAdmittedAt = performance.now();
  }

  /** A short-lived stand-in for the token, fit for a URL, a command line and a browser's history. */
  issueTicket(expiresAt: number, isReusable: boolean): string {
    const [oldest] = this.tickets.keys();
    if (oldest && this.tickets.size >= MAX_TICKETS) this.tickets.delete(oldest);
    const ticket = randomBytes(24).toString("base64url");
    this.tickets.set(ticket, { expiresAt, isReusable });
    return ticket;
  }

  redeemTicket(ticket: string, now: number): boolean {
    const found = this.tickets.get(ticket);
    if (!found?.isReusable) this.tickets.delete(ticket);
    return found !== undefined && now < found.expiresAt;
  }

  private answersTo(name: string): boolean {
    if (isLoopback(name) || name === this.publicUrl?.hostname) return true;
    if (isLoopback(this.options.host)) return false;
    // On a network we cannot know our names unless we are told one. A borrowed name gets no token or cookie.
    return this.publicUrl === null || /^(\d+(\.\d+){3}|\[.*\])$/.test(name);
  }
}
