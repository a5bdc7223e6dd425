// Git remotes, and the key that all spellings of one share.

/** The host, without its port, and the path, without `.git`. Null for a remote that is a folder. */
export function splitRemote(url: string): { host: string; path: string } | null {
  const [, host, path] =
    /^[a-z+]+:\/\/(?:[^@/]+@)?(\[[^\]]+\]|[^/:]+)(?::\d*)?\/(.+)$/i.exec(url) ??
    /^(?:[^@/]+@)?([^/:\\]{2,}):(?!\/\/)(.+)$/.exec(url) ??
    [];
  if (!host || !path) return null;
  const parts = path.split("/").filter(Boolean);
  return { host, path: parts.join("/").replace(/\/?\.git$/i, "") };
}

/** The key of a repository that has no remote is this and its folder. Any other key is `host/path`, in lower case. */
export const LOCAL_KEY = "local:";

export function remoteKey(host: string, path: string): string {
  const server = host
    .toLowerCase()
    .replace(/:\d+$|\.$/, "")
    .replace(/^(?:www|ssh|altssh|vs-ssh)\.(?=.*\.)/, "")
    // The usual name in ~/.ssh/config for a second account: `github.com-work`.
    .replace(/(?<=\.(?:com|org))[-_][\w-]+$/, "");
  // Azure DevOps used to give each organisation a host of its own.
  const [isOldAzure, organisation] = /^(?:(.+)\.)?visualstudio\.com$/.exec(server) ?? [];
  const full = organisation ? `${organisation}/${path.replace(/^DefaultCollection\//i, "")}` : path;
  // Elsewhere a group may well be called `scm` or `v3`.
  const plain = /^git(?:hub|lab)\./.test(server) ? full : plainPath(full, isOldAzure !== undefined || server === AZURE);
  return `${isOldAzure ? AZURE : server}/${plain}`.toLowerCase();
}

const AZURE = "dev.azure.com";

/** A repository's path without what only one protocol puts in it. */
export function plainPath(path: string, isAzure: boolean = false): string {
  const plain = decoded(path)
    .replace(/^~\/|^v3\/(?=(?:[^/]+\/){2}[^/]+$)/, "")
    // Bitbucket Server, over HTTP, perhaps under a path of its own
    .replace(/^(?:[^/]+\/)?scm\/(?=[^/]+\/[^/]+$)/i, "")
    .replace(/(^|\/)_(?:git|ssh)\/(?:_optimized\/|_full\/)?/, "$1");
  // Azure DevOps leaves out a project that has its repository's name.
  return isAzure ? plain.replace(/^[^/]+(\/[^/]+)$/, "$&$1") : plain;
}

function decoded(path: string): string {
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}
