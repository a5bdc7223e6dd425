/** The public commands, in the order of `lastword --help`. Each is the file of its name in `commands/`. */
export const COMMANDS = {
  demo: "Kill a stand-in agent and watch its session close, in a scratch home",
  install: "Add lastword's hooks to Claude Code, Codex and Gemini CLI",
  uninstall: "Remove the hooks again",
  doctor: "Check hooks, server, token, backlog and tmux",
  ls: "List sessions",
  show: "Show what a session was asked, did and left, and how to go on",
  logs: "Print the log of a session's watcher",
  open: "Open the dashboard",
  exec: "Run a command, and wait until its sessions are on the server (containers, CI)",
  run: "Launch an agent as a managed session",
  attach: "Attach this terminal to a managed session, waking it if need be",
  send: "Send a message to a managed session, waking it if need be",
  stop: "Park a managed session",
  restart: "Revive a session in the same conversation",
  restore: "Revive the sessions that a reboot interrupted",
  rm: "Take a session off the list",
  reap: "End the processes that ended sessions left running",
  hibernate: "Stop a quiet agent to free its memory",
  hold: "Keep a managed session from hibernating, or let it again",
  config: "List, get or set settings",
  serve: "Run the built-in server in the foreground",
  watch: "Watch one session in the foreground",
  recover: "Close lost sessions and deliver what is still owed",
  "generate-whats-done": "Write and post a session's summary",
  hook: "Take one agent hook on stdin (agents call this)",
} as const;

/** Commands that only lastword itself starts. Their names and arguments may change in any release. */
export const INTERNAL_COMMANDS = ["watch-detached", "demo-agent"] as const;

export type CommandName = keyof typeof COMMANDS;

/** What each file in `commands/` exports as `main`. It reports failure by throwing, or sets `process.exitCode`. */
export type Main = (args: string[]) => Promise<void>;
