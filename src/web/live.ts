import { useEffect, useState } from "preact/hooks";
import { type ApiError, request } from "./api.ts";

export type Connection = "connecting" | "live" | "disconnected";

const RETRY_MS = 1000;
/** Three of the server's heartbeats. */
const SILENCE_MS = 15_000;
/** Sessions become lost, and times grow old, with no event. */
const REFRESH_MS = 30_000;
const MIN_PAUSE_MS = 100;
const MAX_PAUSE_MS = 5000;

/** Called with the sessions that changed, or with null when any may have. */
const listeners = new Set<(sessionIds: string[] | null) => void>();

function announce(sessionIds: string[] | null): void {
  for (const listener of listeners) listener(sessionIds);
}

/** Holds the page's one event stream. A hidden tab lets go of it: a browser allows only six connections to a host. */
export function useConnection(): Connection {
  const [connection, setConnection] = useState<Connection>("connecting");
  useEffect(() => {
    let source: EventSource | undefined;
    let timer: number | undefined;
    const after = (delayMs: number, action: () => void): void => {
      clearTimeout(timer);
      timer = window.setTimeout(action, delayMs);
    };
    function disconnect(): void {
      source?.close();
      clearTimeout(timer);
    }
    function fail(): void {
      disconnect();
      setConnection("disconnected");
      // An event stream does not say why it failed; a request finds out if we were signed out.
      request("api/sessions?limit=0").catch(() => {});
      after(RETRY_MS, connect);
    }
    function connect(): void {
      disconnect();
      if (document.hidden) return;
      source = new EventSource("api/events");
      after(SILENCE_MS, fail);
      source.onerror = fail;
      source.onopen = () => {
        setConnection("live");
        announce(null);
      };
      source.onmessage = ({ data }) => {
        after(SILENCE_MS, fail);
        announce(JSON.parse(data));
      };
    }
    connect();
    document.addEventListener("visibilitychange", connect);
    const refresher = setInterval(announce, REFRESH_MS, null);
    return () => {
      disconnect();
      document.removeEventListener("visibilitychange", connect);
      clearInterval(refresher);
    };
  }, []);
  return connection;
}

/**
 * Runs `refresh` now and whenever the session (or, with null, any session) changes, until the returned function is called.
 * Runs never overlap, and slow ones are spaced out, so a busy server is not made busier.
 */
export function follow(sessionId: string | null, refresh: () => Promise<void>): () => void {
  let isRunning = false;
  let isStale = false;
  async function listener(changed: string[] | null): Promise<void> {
    if (changed && !changed.some((id) => sessionId === null || id === sessionId)) return;
    isStale = true;
    if (isRunning) return;
    isRunning = true;
    while (isStale && listeners.has(listener)) {
      isStale = false;
      const began = performance.now();
      await refresh();
      const pause = Math.min(Math.max(MIN_PAUSE_MS, 2 * (performance.now() - began)), MAX_PAUSE_MS);
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
    isRunning = false;
  }
  listeners.add(listener);
  void listener(null);
  return () => listeners.delete(listener);
}

export interface Resource<Body> {
  /** The last answer, which stays while the next one loads or fails. */
  body?: Body;
  /** The path that `body` answers. */
  path?: string;
  error?: ApiError;
}

export function useResource<Body>(path: string, sessionId: string | null): Resource<Body> {
  const [resource, setResource] = useState<Resource<Body>>({});
  useEffect(() => {
    let isCurrent = true;
    const stop = follow(sessionId, async () => {
      try {
        const body = await request<Body>(path);
        if (isCurrent) setResource({ body, path });
      } catch (error) {
        if (isCurrent) setResource((last) => ({ ...last, error: error as ApiError }));
      }
    });
    return () => {
      isCurrent = false;
      stop();
    };
  }, [path, sessionId]);
  return resource;
}
