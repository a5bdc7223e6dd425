import { spawn } from "node:child_process";

/** An opener that is still running by then is the browser itself. */
const SETTLE_MS = 1500;

function openerFor(platform: NodeJS.Platform, env: NodeJS.ProcessEnv): [program: string, ...args: string[]] {
  if (env.BROWSER) return [env.BROWSER];
  if (platform === "darwin") return ["open"];
  // Not `start`, which would pass the URL through a shell.
  return platform === "win32" ? ["rundll32", "url.dll,FileProtocolHandler"] : ["xdg-open"];
}

/** Resolves to whether a browser took the URL. */
export function openInBrowser(url: string): Promise<boolean> {
  const [program, ...args] = openerFor(process.platform, process.env);
  const { LASTWORD_TOKEN: _token, ...env } = process.env;
  const child = spawn(program, [...args, url], { env, detached: true, stdio: "ignore", windowsHide: true });
  return new Promise<boolean>((resolve) => {
    child.on("error", () => resolve(false)).on("exit", (code) => resolve(code === 0));
    setTimeout(resolve, SETTLE_MS, true).unref();
  }).finally(() => child.unref());
}
