import { basename } from "node:path";
import type { Ancestor } from "./table.ts";

const TERMINAL =
  /^(tmux(:.*)?|screen|zellij|dtach|abduco|mosh-server|sshd|xterm|kitty|alacritty|ghostty|foot|konsole|(wezterm|gnome-terminal|xfce4-terminal).*|i?term(inal|2))$/;
const EDITOR =
  /^(code(-insiders|-server)?|codium|cursor|windsurf|zed(-editor)?|sublime_text|[gnm]?vim?|emacs.*|idea|pycharm|webstorm|goland|xcode)$/;
const SERVICE =
  /^(ssh-agent|gpg-agent|ssh:.*|dbus-daemon|systemd|dockerd|containerd.*|com\.docker\..*|limactl|watchman)$/;
const BROWSER = /^(firefox.*|(google[ -])?chrom(e|ium).*|brave.*|msedge|safari)$/;
const AUTOMATED = /^--?(headless|enable-automation|remote-debugging-|marionette|juggler)/;

/** Whether a process is of a kind that serves whoever comes later, so that its user may be at work in it. */
export function isSharedProgram({ name, commandLine }: Pick<Ancestor, "name" | "commandLine">): boolean {
  const [program = ""] = commandLine;
  const names = [name, basename(program)].map((each) => each.toLowerCase());
  const is = (kind: RegExp): boolean => names.some((each) => kind.test(each));
  // Some browsers rewrite their command line as one word.
  const words = commandLine.flatMap((word) => word.split(" "));
  if (is(BROWSER)) return !words.some((word) => AUTOMATED.test(word)) && !names.some(isBrowserTool);
  return (
    is(TERMINAL) || is(EDITOR) || is(SERVICE) || /\/Applications\/(?!Xcode)[^/]+\.app\/Contents\/MacOS\//.test(program)
  );
}

const isBrowserTool = (name: string): boolean => /driver|headless|devtools|mcp/.test(name);
