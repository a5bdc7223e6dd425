import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { errorCode, Failure, messageOf } from "../base/errors.ts";
import type { Log } from "../base/log.ts";
import { AccessControl, type AccessOptions } from "./access.ts";
import { createApp } from "./http/app.ts";
import { Hub } from "./hub/hub.ts";
import { Recorder } from "./lifecycle.ts";
import { LIMITS, type Limits } from "./limits.ts";
import { openServerDatabase } from "./store/sqlite/schema.ts";

export interface ServerOptions extends AccessOptions {
  databasePath: string;
  webFolder: string;
  /** Tried in order. 0 means any free port. */
  ports: number[];
  log: Log;
  limits?: Partial<Limits>;
  now?: () => number;
}

export interface RunningServer {
  /** Where this machine reaches it. */
  url: string;
  port: number;
  /** True once it has had no client for `idleExitMs`. Ask every few seconds. */
  isAbandoned(): boolean;
  sweep(retentionDays: number): void;
  close(): Promise<void>;
}

export async function startServer(options: ServerOptions): Promise<RunningServer> {
  const limits = { ...LIMITS, ...options.limits };
  const recorder = new Recorder(openServerDatabase(options.databasePath), limits, options.now ?? Date.now, options.log);
  const auth = new AccessControl(options);
  const hub = new Hub(recorder, auth);
  const http = createServer(
    {
      headersTimeout: limits.headersMs,
      requestTimeout: limits.requestMs,
      connectionsCheckingInterval: limits.pingMs,
      keepAliveTimeout: limits.httpSilenceMs,
    },
    getRequestListener(createApp(recorder, auth, options.webFolder).fetch, { overrideGlobalObjects: false }),
  );
  http.maxConnections = limits.connections;
  http.setTimeout(limits.httpSilenceMs);
  http.on("upgrade", (request, socket, head) => hub.upgrade(request, socket, head));

  async function close(): Promise<void> {
    const closed = new Promise((resolve) => http.close(resolve));
    hub.close();
    recorder.changes.close();
    const reaper = setInterval(() => http.closeIdleConnections(), 20);
    const deadline = setTimeout(() => http.closeAllConnections(), limits.shutdownMs);
    await closed;
    clearInterval(reaper);
    clearTimeout(deadline);
    await recorder.close();
  }

  try {
    await listen(http, options);
  } catch (error) {
    await close();
    throw error;
  }
  http.on("error", (error) => options.log(`Could not accept a connection: ${messageOf(error)}`));
  const { address, port } = http.address() as AddressInfo;
  const reachable = address === "0.0.0.0" ? "127.0.0.1" : address === "::" ? "::1" : address;
  return {
    url: `http://${reachable.includes(":") ? `[${reachable}]` : reachable}:${port}`,
    port,
    isAbandoned() {
      const isInUse = hub.hasLinks || recorder.changes.hasListeners;
      if (isInUse) auth.lastAdmittedAt = performance.now();
      return !isInUse && performance.now() - auth.lastAdmittedAt > limits.idleExitMs;
    },
    sweep: (retentionDays) => recorder.sweep(retentionDays),
    close,
  };
}

async function listen(http: Server, { host, ports }: ServerOptions): Promise<void> {
  for (const port of ports) {
    try {
      await once(http.listen(port, host), "listening");
      return;
    } catch (error) {
      if (port !== ports.at(-1)) continue;
      const cause = errorCode(error) === "EADDRINUSE" ? "another program uses that port" : messageOf(error);
      throw new Failure(`Cannot listen on ${host} port ${port}: ${cause}. Choose another --host or --port.`);
    }
  }
}
