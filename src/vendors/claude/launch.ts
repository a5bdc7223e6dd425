import { resolve } from "node:path";
import { parseJson } from "../../base/json.ts";
import { fields, list } from "../../base/loose.ts";
import { toAgentId } from "../../protocol/ids.ts";
import { hasFlag } from "../ancestry.ts";
import { excerpt } from "../disk.ts";
import { filingFolder } from "../hook-payload.ts";
import { groupArguments, type LaunchProfile, type Syntax } from "../launch-profile.ts";
import type { Conversation } from "../vendor.ts";

const syntax: Syntax = {
  switches:
    /^(-[cp]|--((allow-)?dangerously-skip-permissions|continue|print|verbose|ide|(no-)?chrome|fork-session|strict-mcp-config|disable-slash-commands))$/,
  lists: /^--(add-dir|(dis)?allowed(Tools|-tools)|tools|mcp-config|betas|file|plugin-dir)$/,
  firstLaunchOnly: /^(-[cr]|--(continue|resume|session-id|fork-session|from-pr))$/,
  pickers: null,
};

export const profile: LaunchProfile = {
  argumentsFor: ({ id, resumes, args }) =>
    id ? [resumes ? "--resume" : "--session-id", toAgentId(id), ...args] : args,
  syntax,
  picksConversation: (args) => hasFlag(args, "-c", "--continue", "-r", "--resume", "--session-id", "--from-pr"),
  withHooks,
  resumesEmpty: true,
  signalsReady: true,
  folderOf,
  quitStatuses: [],
  signalReason: "other",
  dialog: /\b(enter to (confirm|select|continue)|esc to cancel)\b.*$/i,
};

/** Only the last `--settings` counts, so the user's own is merged into ours. */
function withHooks(args: string[], hooks: Record<string, unknown[]>, folder: string): string[] {
  const groups = groupArguments(args, syntax);
  const given = groups.findLast(([option = ""]) => /^--settings(=|$)/.test(option));
  const source = given?.[1] ?? given?.[0]?.slice("--settings=".length) ?? "{}";
  const parsed = parseJson(source) ?? parseJson(excerpt(resolve(folder, source), "start"));
  // Claude Code has the better words for settings that cannot be read.
  if (parsed === undefined) return args;
  const theirs = fields(fields(parsed).hooks);
  const merged = Object.entries(hooks).map(([event, ours]) => [event, [...list(theirs[event]), ...ours]]);
  const settings = { ...fields(parsed), hooks: { ...theirs, ...Object.fromEntries(merged) } };
  return ["--settings", JSON.stringify(settings), ...groups.filter((group) => group !== given).flat()];
}

/** An older record has the folder that its shell had gone down into. The transcript is filed under the project's. */
function folderOf({ cwd, transcriptPath }: Conversation): string {
  return filingFolder(cwd, transcriptPath) ?? cwd;
}
