import { toAgentId } from "../../protocol/ids.ts";
import type { LaunchProfile } from "../launch-profile.ts";
import { rolloutsSince } from "./rollouts.ts";

export const profile: LaunchProfile = {
  // On its shared daemon a session would outlive the pane, and its hooks would carry another terminal's environment.
  argumentsFor: ({ id, resumes, args }) => [
    ...(id && resumes ? ["resume", toAgentId(id)] : []),
    "--no-daemon",
    ...args.filter((word) => word !== "--no-daemon"),
  ],
  syntax: {
    switches: /^--(dangerously-[\w-]+|yolo|full-auto|oss|search|no-[\w-]+|last|all)$/,
    lists: /^(-i|--image)$/,
    firstLaunchOnly: /^(-i|--(image|last|all))$/,
    pickers: /^(resume|fork)$/,
  },
  // It has no option for choosing an id.
  picksConversation: () => true,
  withHooks: null,
  resumesEmpty: true,
  signalsReady: false,
  transcriptsSince: rolloutsSince,
  // The key is Ctrl+/.
  sideFocus: { screen: /› Ask a follow-up question *(\n.*){1,4}$/, key: "\x1f" },
  // Ctrl+C makes it die of SIGINT.
  quitStatuses: [130],
  // A signal fires no end hook at all.
  signalReason: null,
  dialog: /\benter (to )?(confirm|select|continue)\b.*$/i,
};
