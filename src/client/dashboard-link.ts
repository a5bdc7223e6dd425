import { Failure } from "../base/errors.ts";
import { fields } from "../base/loose.ts";
import { TOKEN_PROVIDER } from "../protocol/auth.ts";
import { Server } from "./server.ts";

export interface DashboardLink {
  url: string;
  /** The same without the ticket, fit to show anywhere. */
  baseUrl: string;
  /** False for a Capacitor server, which has a login of its own. */
  isSignedIn: boolean;
}

const BUDGET_MS = 20_000;

/** A link that signs a browser in with a short-lived ticket, so the token never reaches a URL. */
export async function dashboardLink(serverName: string, isReusable: boolean): Promise<DashboardLink> {
  const server = new Server(serverName);
  const signal = AbortSignal.timeout(BUDGET_MS);
  try {
    const config = await server.call({ method: "GET", path: "/auth/config" }, signal);
    const { baseUrl } = (await server.access(signal)).http;
    const provider = fields(config.json).provider;
    if (provider !== TOKEN_PROVIDER) return { url: `${baseUrl}/`, baseUrl, isSignedIn: provider === "None" };
    const answer = await server.call({ method: "POST", path: `/auth/ticket?reusable=${isReusable}` }, signal);
    const ticket = fields(answer.json).ticket;
    if (typeof ticket !== "string")
      throw new Failure(`${baseUrl} gave no sign-in ticket. Open it in a browser instead.`);
    return { url: `${baseUrl}/signin?ticket=${encodeURIComponent(ticket)}`, baseUrl, isSignedIn: true };
  } finally {
    server.close();
  }
}
