import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import open from "open";

/** An opener that is still running by then is the browser itself. */
const SETTLE_MS = 1500;

/** Resolves to whether a browser took the URL. The browser inherits this process's environment, so the token is dropped. */
export async function openInBrowser(url: string): Promise<boolean> {
  const { BROWSER } = process.env;
  delete process.env.LASTWORD_TOKEN;
  const settling = new AbortController();
  try {
    const opener = await open(url, BROWSER ? { app: { name: BROWSER } } : {});
    if (opener.exitCode === null) await Promise.race([once(opener, "exit"), sleep(SETTLE_MS, null, settling)]);
    return !opener.exitCode && !opener.signalCode;
  } catch {
    return false;
  } finally {
    settling.abort();
  }
}
