import { Refused, Unavailable } from "./errors.ts";
import type { Answer } from "./http.ts";

const MAX_RETRY_AFTER_MS = 60 * 60 * 1000;
const MAX_QUOTED_CHARS = 200;

export const isDenied = ({ status }: Answer): boolean => status === 401 || status === 403;

/** Null for a success. Only an answer that is about the request itself counts as a refusal; the rest are kept. */
export function problemWith(answer: Answer, what: string, now: number): Refused | Unavailable | null {
  const { status, text, isHtml } = answer;
  if (status >= 200 && status < 300) {
    return isHtml
      ? new Unavailable(`${what} was answered with a web page, as a captive portal or a wrong URL would.`)
      : null;
  }
  const quote = isHtml || text.length > MAX_QUOTED_CHARS ? "" : ` ${text.trim()}`.trimEnd();
  const message = `${what} was answered with ${status}${quote}.`;
  if (status === 400 || status === 413 || status === 422) return new Refused(message, status);
  const advice = status < 400 ? " Redirects are not followed: configure the final URL." : "";
  return new Unavailable(message + advice, { status, notBefore: retryTime(answer.retryAfter, now) });
}

function retryTime(header: string | null, now: number): number | null {
  if (header === null) return null;
  const time = /^\d+$/.test(header.trim()) ? now + Number(header) * 1000 : Date.parse(header);
  return time > now ? Math.min(time, now + MAX_RETRY_AFTER_MS) : null;
}
