import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Repository } from "../../protocol/wire.ts";

const GIT_TIMEOUT_MS = 1500;

/** What git says of the repository around `cwd`; null if there is none, or no git. */
export async function readRepository(cwd: string): Promise<Repository | null> {
  if (!isInRepository(cwd)) return null;
  const [config, branch] = await Promise.all([
    git(cwd, ["config", "--get-regexp", "^(user\\.(name|email)|remote\\..*\\.url)$"]),
    git(cwd, ["symbolic-ref", "--quiet", "--short", "HEAD"]),
  ]);
  return config === null && branch === null ? null : describeRepository(config ?? "", branch ?? "");
}

export function describeRepository(config: string, branch: string): Repository {
  const values = new Map([...config.matchAll(/^(\S+) (.*)$/gm)].map(([, key = "", value = ""]) => [key, value]));
  const remote = values.get("remote.origin.url") ?? [...values].find(([key]) => key.startsWith("remote."))?.[1];
  return {
    user_name: values.get("user.name"),
    user_email: values.get("user.email"),
    ...(remote && describeRemote(remote)),
    branch: branch.trim() || undefined,
  };
}

function describeRemote(remote: string): Repository {
  // Over HTTP even the user name may be a token. Over SSH it is only ever the account.
  const url = remote
    .replace(/^([a-z+]+:\/\/)(.*@)/i, (_, scheme: string, login: string) =>
      scheme.includes("ssh") && !login.includes(":") ? scheme + login : scheme,
    )
    .replace(/[?#].*/, "");
  const [, host, path = ""] = /^(?:[a-z+]+:\/\/)?(?:[^@/]+@)?([^/:]{2,})(?::\d+\/|[:/])(.+)$/i.exec(url) ?? [];
  const parts = path
    .replace(/(\.git)?\/*$/, "")
    .split("/")
    .filter(Boolean);
  if (!host || host === "file" || host === "..") return { remote_url: url };
  return { remote_url: url, host, repo_name: parts.pop(), owner: parts.join("/") || undefined };
}

function isInRepository(folder: string): boolean {
  return existsSync(join(folder, ".git")) || (dirname(folder) !== folder && isInRepository(dirname(folder)));
}

function git(cwd: string, args: string[]): Promise<string | null> {
  // A git hook that starts an agent leaves these set, and they would win over `cwd`.
  const { GIT_DIR: _dir, GIT_WORK_TREE: _tree, ...env } = process.env;
  const options = {
    cwd,
    env,
    timeout: GIT_TIMEOUT_MS,
    killSignal: "SIGKILL",
    maxBuffer: 64 * 1024,
    windowsHide: true,
  } as const;
  return new Promise((resolve) => {
    process
      .getBuiltinModule("node:child_process")
      .execFile("git", args, options, (error, stdout) => resolve(error ? null : stdout));
  });
}
