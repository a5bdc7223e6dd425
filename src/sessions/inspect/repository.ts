import { realpathSync } from "node:fs";
import { basename, dirname, isAbsolute } from "node:path";
import { attempt } from "../../base/errors.ts";
import { splitRemote } from "../../protocol/remotes.ts";
import type { Repository } from "../../protocol/wire.ts";
import { git, outputOf, worktreeAround } from "./git.ts";

const GIT_TIMEOUT_MS = 1500;

const soon = (): AbortSignal => AbortSignal.timeout(GIT_TIMEOUT_MS);

/** What git says of the repository around `cwd`; null if there is none, or no git. */
export async function readRepository(cwd: string): Promise<Repository | null> {
  if (!worktreeAround(cwd)) return null;
  const [config, branch] = await Promise.all([
    git(cwd, ["config", "--get-regexp", "^(user\\.(name|email)|remote\\..*\\.url)$"], soon()),
    git(cwd, ["symbolic-ref", "--quiet", "--short", "HEAD"], soon()),
  ]);
  const repository = describeRepository(config ?? "", branch ?? "");
  const { remote_url: url, host } = repository;
  if (url && host) return isAlias(host) ? { ...repository, expanded_url: await expand(cwd, url) } : repository;
  const root = await rootOf(cwd);
  return config === null && branch === null && !root ? null : { ...repository, root };
}

/** Worktrees share one git folder. A hidden one, such as `.git` or `.bare`, is known by the folder around it. */
async function rootOf(cwd: string): Promise<string | undefined> {
  const common = (await git(cwd, ["rev-parse", "--git-common-dir"], soon()))?.replace(/\n$/, "");
  // Not `join`, which would take `..` back through a link.
  const folder = common && attempt(() => realpathSync.native(isAbsolute(common) ? common : `${cwd}/${common}`), "");
  if (!folder) return undefined;
  return basename(folder).startsWith(".") ? dirname(folder) : folder;
}

/** `work` or `github.com-work`: it does not end as a real host does. */
const isAlias = (host: string): boolean => /^\w[\w.-]*$/.test(host) && !/\.[a-z\d]+$/i.test(host);

/** The remote after git's `insteadOf` and SSH's `HostName`, if they change it. Neither call connects to anything. */
async function expand(cwd: string, url: string): Promise<string | undefined> {
  const rewritten = withoutCredentials((await git(cwd, ["ls-remote", "--get-url", "--", url], soon()))?.trim() || url);
  const host = splitRemote(rewritten)?.host ?? "";
  const usesSsh = isAlias(host) && !/^(?:https?|git):\/\//i.test(rewritten);
  const settings = usesSsh ? await outputOf("ssh", ["-G", "-o", "CanonicalizeHostname=no", host], cwd, soon()) : null;
  const realHost = /^hostname (\S+)/m.exec(settings ?? "")?.[1];
  const expanded = realHost && realHost !== host ? `ssh://${realHost}/${splitRemote(rewritten)?.path}` : rewritten;
  return expanded === url ? undefined : expanded;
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
  const url = withoutCredentials(remote);
  const { host, path } = splitRemote(url) ?? {};
  if (!host || !path) return { remote_url: url };
  const parts = path.split("/");
  return { remote_url: url, host, repo_name: parts.pop(), owner: parts.join("/") || undefined };
}

/** Over HTTP even the user name may be a token. Over SSH it is only ever the account. */
function withoutCredentials(remote: string): string {
  return remote
    .replace(/^([a-z+]+:\/\/)(.*@)/i, (_, scheme: string, login: string) =>
      scheme.includes("ssh") && !login.includes(":") ? scheme + login : scheme,
    )
    .replace(/[?#].*/, "");
}
