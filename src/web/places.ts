import { LOCAL_KEY, plainPath } from "../protocol/remotes.ts";
import type { SessionView } from "../protocol/views.ts";

type Placed = Pick<SessionView, "repository" | "repository_key" | "cwd" | "branch">;

export interface Place<Session> {
  key: string;
  heading: string;
  members: Session[];
}

/** Sessions by repository, or by folder where they have none, in the order in which they come. */
export function placesOf<Session extends Placed>(sessions: Session[]): Place<Session>[] {
  const groups = new Map<string, Session[]>();
  for (const session of sessions) {
    const key = keyOf(session, sessions);
    groups.set(key, [...(groups.get(key) ?? []), session]);
  }
  const named = [...groups].map(([key, members]) => ({ key, members, name: nameOf(key, members) }));
  return named.map(({ key, members, name }) => {
    const isShared = named.some((other) => other.key !== key && other.name.toLowerCase() === name.toLowerCase());
    return { key, members, heading: isShared ? fullName(key, name) : name };
  });
}

const NAME_KEY = "name:";
const FOLDER_KEY = "folder:";

/** Older servers and clients left the key out. Such a session joins the repository that it can only be. */
function keyOf({ repository, repository_key: key, cwd, branch }: Placed, all: Placed[]): string {
  if (key?.startsWith(LOCAL_KEY)) return laterKey(key.slice(LOCAL_KEY.length), all) ?? key;
  if (key) return key;
  if (repository) {
    const path = plainPath(repository).toLowerCase();
    const namesakes = all.filter((other) => hasRemote(other) && pathsOf(other).includes(path));
    return soleKey(namesakes) ?? soleKey(namesakes.filter((other) => other.cwd === cwd)) ?? NAME_KEY + path;
  }
  if (!cwd) return FOLDER_KEY;
  const roots = all.flatMap(({ repository_key: other }) =>
    other?.startsWith(LOCAL_KEY) ? other.slice(LOCAL_KEY.length) : [],
  );
  const root = enclosing(cwd, roots).at(-1);
  if (root) return laterKey(root, all) ?? LOCAL_KEY + root;
  // A branch shows that a folder is in a repository, so the folders below it are too.
  const checkouts = all.flatMap((other) => (other.branch && !other.repository && other.cwd) || []);
  return FOLDER_KEY + ((branch && enclosing(cwd, checkouts)[0]) || cwd);
}

const hasRemote = ({ repository_key: key }: Placed): boolean => !!key && !key.startsWith(LOCAL_KEY);

/** The key that the repository in this folder has had since it was given a remote. */
function laterKey(folder: string, all: Placed[]): string | null {
  return soleKey(all.filter((other) => other.cwd === folder && hasRemote(other)));
}

function soleKey(sessions: Placed[]): string | null {
  const key = sessions[0]?.repository_key ?? null;
  return sessions.every((session) => session.repository_key === key) ? key : null;
}

function pathsOf({ repository, repository_key: key }: Placed): string[] {
  return [plainPath(repository ?? "").toLowerCase(), key?.slice(key.indexOf("/") + 1) ?? ""];
}

/** Those of the folders that `cwd` is in, from the outermost. */
function enclosing(cwd: string, folders: string[]): string[] {
  return folders.filter((folder) => `${cwd}/`.startsWith(`${folder}/`)).sort((a, b) => a.length - b.length);
}

function nameOf(key: string, members: Placed[]): string {
  if (key.startsWith(FOLDER_KEY)) return key.slice(FOLDER_KEY.length) || "No repository";
  const name = (members.find((member) => member.repository_key === key) ?? members[0])?.repository ?? key;
  return key.endsWith(`/${name.toLowerCase()}`) ? name : plainPath(name);
}

function fullName(key: string, name: string): string {
  if (key.startsWith(LOCAL_KEY)) return `${name} (${key.slice(LOCAL_KEY.length)})`;
  if (key.startsWith(NAME_KEY) || key.startsWith(FOLDER_KEY)) return name;
  return key.endsWith(`/${name.toLowerCase()}`) ? key.slice(0, -name.length) + name : key;
}
