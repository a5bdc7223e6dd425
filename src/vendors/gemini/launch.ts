import { toAgentId } from "../../protocol/ids.ts";
import { hasFlag } from "../ancestry.ts";
import type { LaunchProfile } from "../launch-profile.ts";

export const profile: LaunchProfile = {
  argumentsFor: ({ id, resumes, args }) =>
    id ? [resumes ? "--resume" : "--session-id", toAgentId(id), ...args] : args,
  syntax: {
    switches: /^(-[dsy]|--(debug|sandbox|yolo|screen-reader|skip-trust))$/,
    lists: /^(-e|--(extensions|include-directories|allowed-tools|allowed-mcp-server-names|policy))$/,
    firstLaunchOnly: /^(-[rip]|--(resume|session-id|prompt|prompt-interactive))$/,
    pickers: null,
  },
  picksConversation: (args) => hasFlag(args, "-r", "--resume", "--session-id"),
  withHooks: null,
  resumesEmpty: false,
  signalsReady: true,
  // A prompt that comes before this is answered without the history, and saved in a file that is thrown away.
  showsLoaded: (line) => line.startsWith('{"$set":{"sessionId"'),
  // Its menu shows every command for a moment before it narrows down.
  commandSuffix: " ",
  showsUnsent,
  quitStatuses: [],
  // It says "exit" both for a signal and for /quit.
  signalReason: null,
  dialog: /│ ● +\d+\. [^╰]*╰─*╯$/,
};

/**
 * Gemini takes an Enter that it reads together with a paste for a line break, and turns a slash command down until a
 * turn's hooks have returned. The input line is the last one with a prompt mark, unless a dialog's box has replaced it.
 */
function showsUnsent(screen: string, text: string): boolean {
  const last = [...screen.matchAll(/^[ │]*[>*] +(.*)$/gm)].at(-1);
  const [firstWord = ""] = text.split(/\s/, 1);
  return last?.[1]?.startsWith(firstWord) === true && !screen.includes("╭", last.index);
}
