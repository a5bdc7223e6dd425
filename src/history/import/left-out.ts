import { existsSync } from "node:fs";
import { homePath } from "../../base/home.ts";
import { once } from "../../base/once.ts";
import { excludedFolders, isWithinAny } from "../../config/exclusion.ts";
import type { Settings } from "../../config/settings.ts";
import { remoteKey, splitRemote } from "../../protocol/remotes.ts";
import { readRepository } from "../../sessions/inspect/repository.ts";
import type { StoredConversation } from "../../vendors/history.ts";
import type { Examiner } from "./examine.ts";

/** Why a conversation on disk is not imported, as the end of "3 are ...". */
export const LEFT_OUT = {
  recorded: "on the record already",
  deleted: "deleted from the server",
  excluded: "in an excluded folder",
  homeless: "of an unknown folder, which may be an excluded one",
  empty: "empty",
  older: "older than asked for",
  busy: "perhaps open in a running agent: import again later",
  own: "lastword's own requests for a summary",
} as const;

export type LeftOut = keyof typeof LEFT_OUT;

export type FolderCheck = (examiner: Examiner, stored: StoredConversation) => LeftOut | null;

const keyOf = (url: string = ""): string | undefined => {
  const remote = splitRemote(url);
  return remote ? remoteKey(remote.host, remote.path) : undefined;
};

/** As with hooks, a session is excluded if it has ever been in an excluded folder. */
export async function folderCheck(settings: Settings): Promise<FolderCheck> {
  const excluded = excludedFolders(settings);
  const repositories = excluded.filter((folder) => existsSync(`${folder}/.git`));
  const remotes = await Promise.all(repositories.map(async (root) => keyOf((await readRepository(root))?.remote_url)));
  const isOwn = once((folder: string) => isWithinAny([homePath("summary-runs")], folder));
  const isExcluded = once((folder: string) => isWithinAny(excluded, folder));
  return (examiner, stored) => {
    const cwd = examiner.folderOf(stored);
    if (cwd === "") return excluded.length > 0 ? "homeless" : null;
    if (isOwn(cwd)) return "own";
    // Of a worktree that has been removed, only its remote still says whose it was.
    const wasWorktree = !existsSync(cwd) && remotes.some((remote) => remote && remote === keyOf(examiner.remote));
    return wasWorktree || [cwd, ...examiner.folders].some(isExcluded) ? "excluded" : null;
  };
}
