import { isIP, type Socket } from "node:net";
import { getProxyForUrl } from "proxy-from-env";
import connect from "undici/lib/api/api-connect.js";
import Client from "undici/lib/dispatcher/client.js";
import { isLoopback } from "../protocol/loopback.ts";

const TUNNEL_TIMEOUT_MS = 8000;

/** Opens a socket to the server. HTTP and the hub both take theirs from here, so they go the same way. */
export type Dial = (callback: (error: Error | null, socket?: Socket) => void) => void;

/** How to reach `target` through the proxy that the environment names for it, or null to connect directly. */
export function dialThroughProxy(target: URL): Dial | null {
  const isLocal = isLoopback(target.hostname) || target.hostname.endsWith(".localhost");
  const proxy = isLocal ? "" : getProxyForUrl(target.href);
  if (!proxy) return null;
  return (callback) => {
    tunnel(proxy, target).then((socket) => callback(null, socket), callback);
  };
}

async function tunnel(proxyUrl: string, target: URL): Promise<Socket> {
  const proxy = new URL(proxyUrl);
  const isSecure = target.protocol === "https:";
  const authority = `${target.hostname}:${target.port || (isSecure ? 443 : 80)}`;
  const headers: Record<string, string> = { host: authority };
  if (proxy.username) {
    const login = Buffer.from(decodeURIComponent(`${proxy.username}:${proxy.password}`));
    headers["proxy-authorization"] = `Basic ${login.toString("base64")}`;
  }
  const client = new Client(proxy.origin, { connectTimeout: TUNNEL_TIMEOUT_MS, headersTimeout: TUNNEL_TIMEOUT_MS });
  try {
    const { statusCode, socket } = await connect.call(client, { path: authority, headers });
    socket.on("error", () => {});
    if (statusCode !== 200) {
      socket.destroy();
      throw new Error(`the proxy ${proxy.host} answered ${statusCode}`);
    }
    if (!isSecure) return socket as Socket;
    const host = target.hostname.replace(/^\[|\]$/g, "");
    return process.getBuiltinModule("node:tls").connect({ socket, host, servername: isIP(host) ? undefined : host });
  } finally {
    void client.destroy();
  }
}
