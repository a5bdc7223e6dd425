import { posix } from "node:path";
import { LOCAL_KEY, remoteKey, splitRemote } from "../../protocol/remotes.ts";
import { type RepositoryFacts, storable } from "../requests.ts";

export interface RepositoryIdentity {
  name: string | null;
  key: string | null;
}

/** Which repository a client means. `workspaceRoot` is kcap's word for the top of the working tree. */
export function identifyRepository(facts: RepositoryFacts, workspaceRoot?: string | null): RepositoryIdentity {
  const named = facts.repo_name ? [facts.owner, facts.repo_name].filter(Boolean).join("/") : null;
  const url = facts.expanded_url || facts.remote_url || "";
  // The URL comes first, because kcap takes only some kinds of URL apart.
  const remote = splitRemote(url) ?? (!url && facts.host && named ? { host: facts.host, path: named } : null);
  if (remote) return { name: named ?? remote.path, key: storable(remoteKey(remote.host, remote.path), MAX_KEY_CHARS) };
  const folder = folderOf(url, facts.root || workspaceRoot || "");
  if (folder === "") return { name: named, key: null };
  return { name: named ?? (posix.basename(folder) || folder), key: LOCAL_KEY + folder };
}

const MAX_KEY_CHARS = 4096;

/** A clone of a folder is the same repository as that folder. */
function folderOf(url: string, root: string): string {
  const source = url.replace(/^file:\/\//, "").replaceAll("\\", "/");
  const base = root.replaceAll("\\", "/");
  const folder = /^(?:[a-z]:)?\//i.test(source) ? source : base && `${base}/${source}`;
  return folder && posix.normalize(folder).replace(/(?<=.)\/?(?:\.git\/?)?$/, "");
}
