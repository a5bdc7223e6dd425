import { existsSync } from "node:fs";
import { loginItem, loginLauncherPath, loginStatus } from "../../hooks/install/at-login.ts";
import { readPins } from "../../hooks/install/launcher.ts";
import { type Finding, finding } from "./finding.ts";

const CHECK = "at login";
const INSTALL = "Run `lastword install --at-login`.";

export function checkLogin(): Finding {
  const { path } = loginItem();
  const warning = (detail: string, remedy: string = INSTALL): Finding => finding(CHECK, "warning", detail, remedy);
  switch (loginStatus()) {
    case "absent":
      return finding(CHECK, "skipped", "not installed, so a reboot's sessions close at the next hook or command");
    case "foreign":
      return warning(`${path} is masked, or is not lastword's`, `Move it away. ${INSTALL}`);
    case "stale":
      return warning(`${path} was changed, or belongs to another LASTWORD_HOME`);
    case "disabled":
      return warning(`${path} is not enabled`);
    case "installed": {
      const pins = readPins(loginLauncherPath());
      const gone = pins ? [pins.node, pins.entry].filter((each) => !existsSync(each)) : [loginLauncherPath()];
      return gone.length > 0
        ? warning(`${gone.join(" and ")} has gone`)
        : finding(CHECK, "ok", `${path} runs recovery`);
    }
  }
}
