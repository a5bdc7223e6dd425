// The files that have a service manager run a command once at each login.

export const LOGIN_MARK = "Written by `lastword install --at-login`. `lastword uninstall` removes it.";
export const LAUNCHD_LABEL = "lastword.recover";

export function systemdUnit(command: string[]): string {
  return `# ${LOGIN_MARK}
[Unit]
Description=Close the agent sessions that a reboot cut off

[Service]
Type=simple
ExecStart=${command.map(unitWord).join(" ")}
# The built-in server and the summary generator go on after recovery has exited.
KillMode=process
SuccessExitStatus=75

[Install]
WantedBy=default.target
`;
}

/** systemd expands `%` and `$` even between quotes. */
function unitWord(word: string): string {
  if (/^[\w/.-]+$/.test(word)) return word;
  const hex = (char: string): string => `\\x${char.charCodeAt(0).toString(16).padStart(2, "0")}`;
  return `"${word
    .replace(/["\\]/g, "\\$&")
    .replace(/[%$]/g, "$&$&")
    .replace(/[^ -~\u0080-\uffff]/g, hex)}"`;
}

export function launchdAgent(command: string[]): string {
  const xml = (word: string): string => word.replace(/[&<>\r]/g, (char) => `&#${char.charCodeAt(0)};`);
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Comment</key>
  <string>${LOGIN_MARK}</string>
  <key>Label</key>
  <string>${LAUNCHD_LABEL}</string>
  <key>ProgramArguments</key>
  <array>
${command.map((word) => `    <string>${xml(word)}</string>`).join("\n")}
  </array>
  <key>RunAtLoad</key>
  <true/>
  <key>AbandonProcessGroup</key>
  <true/>
</dict>
</plist>
`;
}
